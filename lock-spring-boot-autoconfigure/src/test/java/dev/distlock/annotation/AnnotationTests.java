package dev.distlock.annotation;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.stereotype.Component;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.fail;

/** From an annotation and its arguments to a key in Redis. */
class AnnotationTests {

	@AutoClose
	private static final Rig RIG = new Rig();

	private static final RedisServer REDIS = RIG.own(new RedisServer());

	private static final Instance APP = RIG.start(Rig.with(REDIS.settings(), "report.lease= PT5M "), Service.class,
			Tenant.class);

	private final Service service = APP.bean(Service.class);

	private static Set<String> keys() {
		return REDIS.keys("*");
	}

	@Test
	void keyNameOrBothMakeTheRedisKey() {
		assertThat(this.service.byKey("A-1", AnnotationTests::keys)).containsExactly("lock:A-1");
		assertThat(this.service.byName(AnnotationTests::keys)).containsExactly("lock:report");
		assertThat(this.service.byBoth(new Order(7), AnnotationTests::keys)).containsExactly("lock:order:acme/7");
		assertThat(keys()).isEmpty();
	}

	@Test
	void valueOfAKeyIsNeverEvaluated() {
		assertThat(this.service.byKey("#{1+1}", AnnotationTests::keys)).containsExactly("lock:#{1+1}");
		assertThat(this.service.byKey(new UUID(0, 1), AnnotationTests::keys)).containsExactly("lock:" + new UUID(0, 1));
	}

	@Test
	void collectionOrArrayLocksEveryElement() {
		assertThat(this.service.byKey(List.of(3, new long[] { 1, 3 }, Set.of("2")), AnnotationTests::keys))
			.containsExactly("lock:1", "lock:2", "lock:3");
	}

	@Test
	void timesMayBePlaceholders() {
		long left = this.service.byName(() -> REDIS.call((redis) -> redis.ttl("lock:report")));
		assertThat(left).isBetween(200L, 300L);
	}

	@Test
	void annotationAndTemplateShareLocksAndReenterEachOther() {
		LockTemplate locks = APP.locks();
		Optional<Lease> inner = locks.execute("key", (outer) -> this.service.byKey("key", locks::current));
		assertThat(inner).map(Lease::keys).contains(List.of("key"));
		try (Lease lease = locks.tryAcquire("key", Duration.ZERO).orElseThrow()) {
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(() -> this.service.byKey(lease.keys().get(0), () -> fail("ran")));
		}
	}

	@Test
	void keyCannotForgeALogLine() {
		try (Lease lease = APP.locks().acquire("a\nERROR b")) {
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(() -> this.service.byKey(lease.keys().get(0), () -> fail("ran")))
				.withMessageContaining("'a\\u000aERROR b'");
		}
	}

	static Stream<Arguments> badKeys() {
		return Stream
			.of(null, "", " \t", List.of(), new String[] { "a", null }, new Object(), Optional.empty(), "\ud83d",
					"x".repeat(1025), new byte[] { 1 })
			.map((key) -> Arguments.of(new Object[] { key }));
	}

	@ParameterizedTest(name = "{index}")
	@MethodSource("badKeys")
	void badKeyIsRefusedNamingMethodAndExpression(Object key) {
		assertThatIllegalArgumentException().isThrownBy(() -> this.service.byKey(key, () -> fail("ran")))
			.withMessageContainingAll("Service.byKey", "#bizCode");
		assertThat(keys()).isEmpty();
	}

	@Test
	void eachPartOfAJoinedKeyIsHeldToTheSameRules() {
		assertThat(this.service.joined("null@x", null, AnnotationTests::keys)).containsExactly("lock:null@x:true");
		for (Object part : Arrays.asList(null, new Object(), List.of(1, 2), new int[] { 1, 2 })) {
			assertThatIllegalArgumentException().isThrownBy(() -> this.service.joined(part, null, () -> fail("ran")))
				.withMessageContainingAll("Service.joined", "a part of the key");
		}
	}

	public record Order(long id) {
	}

	@Component("tenant")
	public static class Tenant {

		public String id() {
			return "acme";
		}

	}

	static class Service {

		@DistributedLock(key = "#bizCode", waitTime = "0")
		<T> T byKey(Object bizCode, Supplier<T> work) {
			return work.get();
		}

		@DistributedLock(key = "#id + ':' + !'x'.equalsIgnoreCase(#optional)")
		<T> T joined(Object id, String optional, Supplier<T> work) {
			return work.get();
		}

		@DistributedLock(name = "report", leaseTime = "${report.lease}")
		<T> T byName(Supplier<T> work) {
			return work.get();
		}

		@DistributedLock(name = "order", key = "@tenant.id() + '/' + #order.id")
		<T> T byBoth(Order order, Supplier<T> work) {
			return work.get();
		}

	}

}
