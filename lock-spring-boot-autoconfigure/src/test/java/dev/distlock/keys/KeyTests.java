package dev.distlock.keys;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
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
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.util.Assert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** Equal values give one key, or are refused. */
@SpringBootTest(classes = KeyTests.Application.class, webEnvironment = SpringBootTest.WebEnvironment.NONE)
@DirtiesContext
class KeyTests extends RedisTestBase {

	private static final InMemoryLocks CONFIGURED = new InMemoryLocks("job.name=nightly", "odd=#{1 + 1} nightly",
			"blank=", "distributed-lock.locks.nightly.min-hold-time=1m");

	@Autowired
	Keys keys;

	@Autowired
	ApplicationContext context;

	@AfterAll
	static void close() {
		CONFIGURED.close();
	}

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
				new TreeMap<>(Map.of("a", new Object())), new Decorated());
	}

	@Test
	void identityHashCodeIsRefused() {
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.hashed(TimeUnit.DAYS))
			.withMessageContaining("identity hash");
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.hashed(new Box(List.of(TimeUnit.DAYS))))
			.withMessageContaining("identity hash");
		for (Object holder : List.of(Set.of(TimeUnit.DAYS), new Period(1, TimeUnit.DAYS))) {
			assertThatIllegalArgumentException().isThrownBy(() -> this.keys.hashed(holder))
				.withMessageContaining("identity hash");
		}
		assertThat(this.keys.hashed(new Entity(5, TimeUnit.DAYS))).containsExactly("5");
		assertThat(this.keys.hashed("a")).containsExactly("97");
	}

	@Test
	void textThatMerelyLooksOddIsAGoodKey() {
		for (String odd : List.of("[B@70aece70", "null", "7.00", "{a=1}", "a,b")) {
			assertThat(this.keys.whole(odd)).containsExactly(odd);
			assertThat(this.keys.chosen(true, odd)).containsExactly("vip:" + odd);
			assertThat(this.keys.formatted(new Box(odd))).containsExactly("a:Box[content=" + odd + "]");
		}
		assertThat(this.keys.whole(new Encoded(new byte[] { 1 }, new BigDecimal("7.0")))).containsExactly("01");
		assertThat(this.keys.defaulted(null)).containsExactly("a:none", "b:null");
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
	void valueWhoseEqualsLockApartIsRefused(Object value, String cure) {
		List<Runnable> calls = List.of(() -> this.keys.whole(value), () -> this.keys.chosen(true, value),
				() -> this.keys.chosen(false, value), () -> this.keys.formatted(value), () -> this.keys.printed(value));
		assertThat(calls).allSatisfy((call) -> assertThatIllegalArgumentException().isThrownBy(call::run)
			.withMessageContainingAll("Keys.", cure));
	}

	static Stream<Arguments> valueWhoseEqualsLockApartIsRefused() {
		return Stream.of(Arguments.of(new BigDecimal("7.00"), "stripTrailingZeros"),
				Arguments.of(new BigDecimal("1E+2"), "stripTrailingZeros"),
				Arguments.of(new Box(new BigDecimal("7.0")), "stripTrailingZeros"),
				Arguments.of(Map.of("a", 1), "a sorted one"), Arguments.of(new Box(Set.of(1, 2)), "a sorted one"),
				Arguments.of(new Box(Set.of(new Period(1, TimeUnit.DAYS))), "a sorted one"),
				Arguments.of(Date.from(Instant.EPOCH), "Instant"),
				Arguments.of(Instant.EPOCH.atOffset(ZoneOffset.UTC), "Instant"),
				Arguments.of(new Box(new Entity(5, TimeUnit.DAYS)), "no toString()"));
	}

	@Test
	void valueWithOneTextKeepsIt() {
		for (Object value : List.of(new BigDecimal("100"), Instant.EPOCH, new TreeMap<>(Map.of("a", 1)),
				new Box(new TreeSet<>(Set.of(1, 2))), new Box(EnumSet.of(TimeUnit.DAYS)))) {
			assertThat(this.keys.whole(value)).containsExactly(value.toString());
			assertThat(this.keys.chosen(true, value)).containsExactly("vip:" + value);
		}
		assertThat(this.keys.summed(new BigDecimal("99.50"), new BigDecimal("0.5"))).containsExactly("100");
		assertThat(this.keys.room(new KeyMistakes.Slot("a", Date.from(Instant.EPOCH)))).containsExactly("a:0");
	}

	@Test
	void collectionInANestedJoinIsRefused() {
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.chosen(true, List.of(1)))
			.withMessageContaining("is a collection");
		assertThatIllegalArgumentException().isThrownBy(() -> this.keys.listed(new LinkedHashSet<>(List.of("b", "a"))))
			.withMessageContaining("a sorted one");
		assertThat(this.keys.listed(new TreeSet<>(List.of("b", "a")))).containsExactly("a,b");
	}

	@ParameterizedTest
	@MethodSource
	void mistakeThatTheDeclarationShowsIsRefusedBeforeAnyCall(Class<?> type) {
		assertThatIllegalArgumentException().isThrownBy(() -> CONFIGURED.proxy(BeanUtils.instantiateClass(type)))
			.withMessageContainingAll(type.getSimpleName() + ".run",
					type.getAnnotation(KeyMistakes.Says.class).value());
	}

	static Stream<Class<?>> mistakeThatTheDeclarationShowsIsRefusedBeforeAnyCall() {
		return Stream.of(KeyMistakes.class.getDeclaredClasses())
			.filter((type) -> type.isAnnotationPresent(KeyMistakes.Says.class));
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
	void placeholderIsThePropertysTextAndOtherTextStays() {
		Configured bean = CONFIGURED.proxy(new Configured());
		assertThat(bean.key(CONFIGURED::heldKeys)).containsExactly("#{1 + 1} nightly");
		assertThat(bean.odd(CONFIGURED::heldKeys)).containsExactly("#{1 + 1} nightly:{7}");
		assertThat(bean.plain(CONFIGURED::heldKeys)).containsExactly("Orders#pay #1:nightly");
		assertThat(bean.name(CONFIGURED::heldKeys)).containsExactly("nightly");
		assertThat(CONFIGURED.heldKeys()).as("the minimum hold of locks.nightly").containsExactly("nightly");
	}

	/** Its hash takes in that of an enum. */
	static final class Period {

		private final long length;

		private final TimeUnit unit;

		Period(long length, TimeUnit unit) {
			this.length = length;
			this.unit = unit;
		}

		@Override
		public boolean equals(Object other) {
			return other instanceof Period that && this.length == that.length && this.unit == that.unit;
		}

		@Override
		public int hashCode() {
			return Objects.hash(this.length, this.unit);
		}

		@Override
		public String toString() {
			return this.length + " " + this.unit;
		}

	}

	/** Its hash leaves its enum out, and it has no text of its own. */
	static final class Entity {

		final int id;

		final TimeUnit unit;

		Entity(int id, TimeUnit unit) {
			this.id = id;
			this.unit = unit;
		}

		@Override
		public boolean equals(Object other) {
			return other instanceof Entity that && this.id == that.id;
		}

		@Override
		public int hashCode() {
			return this.id;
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

		@DistributedLock(key = "${odd}")
		Set<String> key(Supplier<Set<String>> work) {
			return work.get();
		}

		@DistributedLock(name = "${job.name}")
		Set<String> name(Supplier<Set<String>> work) {
			return work.get();
		}

		@DistributedLock(name = "${odd}${suffix:}", key = "'{' + 7 + '}'")
		Set<String> odd(Supplier<Set<String>> work) {
			return work.get();
		}

		@DistributedLock(name = "Orders#pay #1", key = "@environment.resolvePlaceholders('${job.name}')")
		Set<String> plain(Supplier<Set<String>> work) {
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

		@DistributedLock(key = "(#net + #tax).stripTrailingZeros().toPlainString()")
		List<String> summed(BigDecimal net, BigDecimal tax) {
			return held();
		}

		@DistributedLock(key = "#slot.room + ':' + #slot.start.time")
		List<String> room(KeyMistakes.Slot slot) {
			return held();
		}

		private List<String> held() {
			return this.locks.current().orElseThrow().keys();
		}

	}

}
