package dev.distlock.failover;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.LongRun;
import dev.distlock.support.Network;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Shard;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.boot.convert.DurationStyle;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.JedisClientConfigurationBuilderCustomizer;
import org.springframework.context.annotation.Bean;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/**
 * Failovers under the library's default settings, with both clients at once. The system
 * property {@code failover.cases} is a pattern for the cases to run in place of the usual
 * few, and {@code failover.cut} says how long a master stays cut off after its
 * replacement.
 */
@LongRun
@EnabledOnOs(value = OS.LINUX, disabledReason = "Each host has a loopback address of its own")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class FailoverTests {

	private static final String USUAL = "SENTINEL-2-CUT-0|SENTINEL-1-PLANNED-500|CLUSTER-1-CUT-3000";

	private static final Duration CUT = DurationStyle.detectAndParse(System.getProperty("failover.cut", "4s"));

	private static final List<String> CLIENTS = List.of("lettuce", "jedis");

	@AutoClose
	private final Rig rig = new Rig();

	static Stream<Case> cases() {
		List<Case> cases = new ArrayList<>();
		for (Kind kind : Kind.values()) {
			for (Fault fault : Fault.values()) {
				for (int lag : List.of(0, 500, 3000)) {
					cases.addAll(List.of(new Case(kind, 1, fault, lag), new Case(kind, 2, fault, lag)));
				}
			}
		}
		return cases.stream().filter((one) -> one.toString().matches(System.getProperty("failover.cases", USUAL)));
	}

	@ParameterizedTest
	@MethodSource("cases")
	void noKeyHasTwoHoldersAndLocksAreGrantedAgain(Case test) throws Exception {
		Shard shard = this.rig.own(test.kind().start(test.replicas(), test.patienceMillis()));
		List<LockTemplate> instances = start(shard);
		List<LockTemplate> behind = (test.fault() == Fault.CUT) ? start(shard, Behind.class) : List.of();
		Hoard hoard = this.rig.own(new Hoard());
		Stream.of(instances, behind).flatMap(List::stream).forEach(hoard::add);
		eventually().until(() -> hoard.size() > 10);
		shard.lag(Duration.ofMillis(test.lagMillis()));
		// Long enough for a replica that only lags to be mistaken for a dead one.
		keepHolding(hoard, Duration.ofMillis(test.lagMillis()).multipliedBy(3));

		strike(shard, test.fault());
		// A promotion closes the connections to that server.
		eventually().atMost(Duration.ofMinutes(2)).ignoreExceptions().until(shard::hasPromoted);
		long promotedAt = System.nanoTime();
		List<Future<Long>> pauses = instances.stream().map((locks) -> this.rig.async(() -> {
			awaitGrant(locks, shard);
			return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - promotedAt);
		})).toList();
		System.out.printf("Failover %s: granted again after %d ms with Lettuce, and %d ms with Jedis%n", test,
				pauses.get(0).get(), pauses.get(1).get());
		if (test.fault() == Fault.CUT) {
			// These have never seen the replica that was promoted.
			start(shard, Behind.class).forEach(hoard::add);
			eventually().atMost(CUT.plus(Rig.PATIENCE)).during(CUT).until(() -> hoard.size() > 0);
			shard.heal();
			behind.forEach((locks) -> awaitGrant(locks, shard));
		}

		assertThat(hoard.overlaps(instances.get(0))).isEmpty();
	}

	@ParameterizedTest
	@EnumSource
	void replicaThatFreezesOrRestartsCostsNoLease(Kind kind) throws Exception {
		Shard shard = this.rig.own(kind.start(1, Long.getLong("failover.patience", 2500)));
		List<LockTemplate> instances = start(shard);
		Hoard hoard = this.rig.own(new Hoard());
		instances.forEach(hoard::add);
		eventually().until(() -> hoard.size() > 10);
		RedisServer replica = shard.replicas().get(0);

		replica.freeze();
		instances.forEach((locks) -> eventually().until(() -> hoard.take(locks, "frozen")));
		keepHolding(hoard, CUT);
		replica.thaw();
		awaitCounted(shard);
		replica.kill();
		instances.forEach((locks) -> eventually().until(() -> hoard.take(locks, "dead")));
		keepHolding(hoard, CUT.dividedBy(2));
		replica.start();
		awaitCounted(shard);

		assertThat(hoard.hasLostNone()).isTrue();
		assertThat(hoard.overlaps(instances.get(0))).isEmpty();
	}

	/**
	 * In the other cases, a Cluster master has stopped by the time such an instance
	 * starts.
	 */
	@Test
	void instanceThatStartsBesideACutOffClusterMasterGetsNoLock() {
		Shard shard = this.rig.own(Kind.CLUSTER.start(1, 60_000));
		shard.cutOffMaster();
		eventually().until(() -> shard.firstMaster().call((it) -> it.info("replication")).matches("(?s).*lag=[4-9].*"));
		LockTemplate locks = this.rig.start(shard.settings(), Behind.class).locks();
		eventually().untilAsserted(() -> assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> locks.tryAcquire("key", Duration.ZERO).ifPresent(Lease::close))
			.withMessageContaining("replicas.acks"));
	}

	private List<LockTemplate> start(Shard shard, Class<?>... beans) {
		return CLIENTS.stream()
			.map((client) -> this.rig
				.start(Rig.with(shard.settings(), "spring.data.redis.client-type=" + client), beans)
				.locks())
			.toList();
	}

	private static void strike(Shard shard, Fault fault) {
		switch (fault) {
			case KILL -> shard.firstMaster().kill();
			case CUT -> shard.cutOffMaster();
			// A Sentinel refuses until it has heard from a replica.
			case PLANNED -> eventually().ignoreExceptions().untilAsserted(shard::failOver);
		}
	}

	private static void keepHolding(Hoard hoard, Duration time) {
		eventually().atMost(time.plus(Rig.PATIENCE))
			.during(time)
			.failFast(() -> !hoard.hasLostNone())
			.until(hoard::hasLostNone);
	}

	/** Waits until a lock is granted by the new master. */
	private static void awaitGrant(LockTemplate locks, Shard shard) {
		String key = UUID.randomUUID().toString();
		eventually().ignoreExceptions()
			.until(() -> locks.execute(key,
					(lease) -> shard.newMaster().orElseThrow().keys("lock:" + key).size() == 1));
	}

	/** Waits until locks wait for the replica again. */
	private static void awaitCounted(Shard shard) {
		shard.awaitReplicas();
		long before = shard.firstMaster().calls("wait");
		eventually().until(() -> shard.firstMaster().calls("wait") > before + 20);
	}

	enum Kind {

		SENTINEL, CLUSTER;

		Shard start(int replicas, long patienceMillis) {
			return (this == SENTINEL) ? new Shard.WithSentinels(replicas, patienceMillis)
					: new Shard.InACluster(replicas, patienceMillis);
		}

	}

	enum Fault {

		KILL, PLANNED, CUT

	}

	record Case(Kind kind, int replicas, Fault fault, int lagMillis) {

		/**
		 * A Cluster master that is cut off stops by itself after this time, which would
		 * hide an instance that gives its replica up too soon.
		 */
		long patienceMillis() {
			return Long.getLong("failover.patience",
					(this.kind == Kind.CLUSTER && this.fault == Fault.CUT) ? 8000 : 2500);
		}

		@Override
		public String toString() {
			return "%s-%d-%s-%d".formatted(this.kind, this.replicas, this.fault, this.lagMillis);
		}

	}

	/** Puts an instance on the master's side of a cut. */
	static class Behind {

		@Bean
		ClientResourcesBuilderCustomizer lettuce() {
			return (resources) -> resources.socketAddressResolver(MappingSocketAddressResolver
				.create((HostAndPort address) -> HostAndPort.of(Network.BEHIND, address.getPort())));
		}

		@Bean
		JedisClientConfigurationBuilderCustomizer jedis() {
			return (client) -> client.customizeClientConfig((config) -> config.hostAndPortMapper(
					(address) -> new redis.clients.jedis.HostAndPort(Network.BEHIND, address.getPort())));
		}

	}

}
