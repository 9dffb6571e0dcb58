package dev.distlock.portable;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.RedisTestBase;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.util.Assert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** Equal values give one key, or the user is told. */
@SpringBootTest(classes = KeyTests.Application.class, webEnvironment = SpringBootTest.WebEnvironment.NONE)
@DirtiesContext
@ExtendWith(OutputCaptureExtension.class)
class KeyTests extends RedisTestBase {

	@Autowired
	Keys keys;

	@Autowired
	ApplicationContext context;

	@ParameterizedTest(name = "{index}")
	@MethodSource
	void valueThatPrintsAnIdentityHashIsRefused(Object value) {
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.whole(value))
			.withMessageContainingAll("Keys.whole", "identity hash");
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.chosen(true, value))
			.withMessageContaining("identity hash");
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.formatted(value))
			.withMessageContaining("identity hash");
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.printed(value))
			.withMessageContaining("identity hash");
	}

	static Stream<Object> valueThatPrintsAnIdentityHashIsRefused() {
		return Stream.of(new Box(new byte[1]), new Box(new Box(List.of(Optional.of(new Object())))),
				Map.of("a", new Object()), new Decorated());
	}

	@Test
	void identityHashCodeIsRefused() {
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.hashed(TimeUnit.DAYS))
			.withMessageContaining("identity hash");
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.hashed(new Box(List.of(TimeUnit.DAYS))))
			.withMessageContaining("identity hash");
		assertThat(this.keys.hashed("a")).containsExactly("97");
	}

	@Test
	void textThatMerelyLooksOddIsAGoodKey(CapturedOutput log) {
		for (String odd : List.of("[B@70aece70", "null", "7.00", "{a=1}", "a,b")) {
			assertThat(this.keys.whole(odd)).containsExactly(odd);
			assertThat(this.keys.chosen(true, odd)).containsExactly("vip:" + odd);
			assertThat(this.keys.formatted(new Box(odd))).containsExactly("a:Box[content=" + odd + "]");
		}
		assertThat(this.keys.whole(new Encoded(new byte[] { 1 }, BigDecimal.TEN))).containsExactly("01");
		assertThat(this.keys.defaulted(null)).containsExactly("a:none", "b:null");
		assertThat(log).doesNotContain("@DistributedLock");
	}

	@Test
	void nullIsRefusedWhereverItIsJoined() {
		List<Runnable> calls = List.of(() -> this.keys.chosen(true, null), () -> this.keys.chosen(false, null),
				() -> this.keys.formatted(null), () -> this.keys.projected(Arrays.asList(1, null)),
				() -> this.keys.passedOn(null), () -> this.keys.joined(null));
		assertThat(calls).allSatisfy(
				(call) -> assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining("is null"));
	}

	@ParameterizedTest(name = "{1} {index}")
	@MethodSource
	void valueWhoseEqualsLockApartKeepsItsKeyWithOneWarning(Object value, String cure, CapturedOutput log) {
		try (InMemoryLocks fresh = new InMemoryLocks()) {
			Keys keys = fresh.proxy(new Keys(fresh.template()));
			assertThat(List.of(keys.whole(value), keys.whole(value))).containsOnly(List.of(value.toString()));
			assertThat(log).containsOnlyOnce(cure).contains("Keys.whole");
		}
	}

	static Stream<Arguments> valueWhoseEqualsLockApartKeepsItsKeyWithOneWarning() {
		return Stream.of(Arguments.of(new BigDecimal("7.00"), "stripTrailingZeros"),
				Arguments.of(new Box(new BigDecimal("7.0")), "stripTrailingZeros"),
				Arguments.of(Map.of("a", 1), "a sorted one"), Arguments.of(new Box(Set.of(1, 2)), "a sorted one"),
				Arguments.of(Date.from(Instant.EPOCH), "Instant"),
				Arguments.of(Instant.EPOCH.atOffset(ZoneOffset.UTC), "Instant"));
	}

	@Test
	void collectionInANestedJoinKeepsItsKeyWithAWarning(CapturedOutput log) {
		assertThat(this.keys.chosen(true, List.of(1, 2))).containsExactly("vip:1,2");
		assertThat(this.keys.listed(new LinkedHashSet<>(List.of("b", "a")))).containsExactly("b,a");
		assertThat(log).contains("is a collection", "is a Set");
	}

	@Test
	void endlessOrSelfContainingCollectionIsRefused() {
		AtomicInteger read = new AtomicInteger();
		List<Object> itself = new ArrayList<>();
		itself.add(itself);
		assertThatIllegalArgumentException()
			.isThrownBy(() -> this.keys.whole(endless((i) -> "" + read.incrementAndGet())))
			.withMessageContaining("1,000");
		assertThat(read).hasValue(1001);
		for (Object value : List.of(itself, endless((i) -> "same"), endless((i) -> List.of()))) {
			assertThatIllegalArgumentException().isThrownBy(() -> this.keys.whole(value))
				.withMessageContaining("1,000");
		}
		assertThatIllegalArgumentException().isThrownBy(() -> LockRequest.of(endless((i) -> "same")))
			.withMessageContaining("1,000");
		assertThat(this.keys.whole(Collections.nCopies(5000, "same"))).containsExactly("same");
	}

	private static <T> List<T> endless(IntFunction<T> element) {
		return new AbstractList<>() {
			@Override
			public T get(int index) {
				Assert.state(index <= 1_000_000, "read past a million");
				return element.apply(index);
			}

			@Override
			public int size() {
				return Integer.MAX_VALUE;
			}
		};
	}

	@Test
	void namesComeFromTheAnnotatedMethod() {
		Tree tree = this.context.getBean(Tree.class);
		assertThat(tree.move(1, 2)).containsExactly("1");
		assertThat(tree.copy(1, 2)).containsExactly("2");
	}

	@Test
	void placeholderAsTheKeyIsThePropertysText() {
		try (InMemoryLocks fresh = new InMemoryLocks("job.name=#{1 + 1} nightly")) {
			assertThat(fresh.proxy(new Configured()).run(fresh::heldKeys)).containsExactly("#{1 + 1} nightly");
		}
	}

	@Test
	void placeholderOrExpressionInLiteralTextKeepsItsKeyWithAWarning(CapturedOutput log) {
		try (InMemoryLocks fresh = new InMemoryLocks("job.name=nightly")) {
			Literal literal = fresh.proxy(new Literal());
			assertThat(literal.property(fresh::heldKeys)).containsExactly("${job.name}");
			assertThat(literal.template(fresh::heldKeys)).containsExactly("sync-#{#tenant}");
			assertThat(literal.quoted(fresh::heldKeys)).containsExactly("${job.name}:1");
			assertThat(log).containsSubsequence("Literal.property", "as the key instead", "Literal.template",
					"Put the expression in key", "Literal.quoted", "@environment");
		}
	}

	record Box(Object content) {
	}

	@SuppressWarnings("ArrayRecordComponent")
	record Encoded(byte[] bytes, BigDecimal unprinted) {

		@Override
		public String toString() {
			return HexFormat.of().formatHex(this.bytes);
		}

	}

	static class Decorated {

		@Override
		public String toString() {
			return super.toString() + "[id=1]";
		}

	}

	@EnableAutoConfiguration
	@Import({ Keys.class, Folders.class })
	static class Application {

	}

	interface Tree {

		@DistributedLock(key = "#id")
		List<String> move(long id, long target);

		/** Only the implementation knows this name. */
		@DistributedLock(key = "#parent")
		List<String> copy(long id, long target);

	}

	static class Folders implements Tree {

		private final LockTemplate locks;

		Folders(LockTemplate locks) {
			this.locks = locks;
		}

		@Override
		public List<String> move(long child, long id) {
			return this.locks.current().orElseThrow().keys();
		}

		@Override
		public List<String> copy(long child, long parent) {
			return this.locks.current().orElseThrow().keys();
		}

	}

	static class Configured {

		@DistributedLock(key = "${job.name}")
		Set<String> run(Supplier<Set<String>> work) {
			return work.get();
		}

	}

	static class Literal {

		@DistributedLock(name = "${job.name}")
		Set<String> property(Supplier<Set<String>> work) {
			return work.get();
		}

		@DistributedLock(name = "sync-#{#tenant}")
		Set<String> template(Supplier<Set<String>> work) {
			return work.get();
		}

		@DistributedLock(key = "'${job.name}:' + 1")
		Set<String> quoted(Supplier<Set<String>> work) {
			return work.get();
		}

	}

	static class Keys {

		private final LockTemplate locks;

		Keys(LockTemplate locks) {
			this.locks = locks;
		}

		@DistributedLock(key = "#value")
		List<String> whole(Object value) {
			return held();
		}

		@DistributedLock(key = "#vip ? 'vip:' + #id : #id + ':std'")
		List<String> chosen(boolean vip, Object id) {
			return held();
		}

		@DistributedLock(key = "'a:%s'.formatted(#id)")
		List<String> formatted(Object id) {
			return held();
		}

		@DistributedLock(key = "#id.toString()")
		List<String> printed(Object id) {
			return held();
		}

		@DistributedLock(key = "#id.hashCode()")
		List<String> hashed(Object id) {
			return held();
		}

		@DistributedLock(key = "#ids.!['a:' + #this]")
		List<String> projected(List<Object> ids) {
			return held();
		}

		@DistributedLock(key = "('a:' + #id).toUpperCase()")
		List<String> passedOn(Object id) {
			return held();
		}

		@DistributedLock(key = "T(String).join(':', 'a', #id)")
		List<String> joined(String id) {
			return held();
		}

		@DistributedLock(key = "{'a:' + (#id ?: 'none'), 'b:' + T(java.util.Objects).toString(#id, 'null')}")
		List<String> defaulted(Object id) {
			return held();
		}

		@DistributedLock(key = "T(String).join(',', #ids)")
		List<String> listed(Set<String> ids) {
			return held();
		}

		private List<String> held() {
			return this.locks.current().orElseThrow().keys();
		}

	}

}
