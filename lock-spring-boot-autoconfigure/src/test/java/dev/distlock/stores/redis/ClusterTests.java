package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Cluster;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

@Slow
class ClusterTests extends FaultTestCase {

	@ParameterizedTest
	@ValueSource(ints = { 0, 1 })
	void holdsRenewWhileTheirSlotMigratesAndWaitsFinishAfterwards(int acks) throws Exception {
		Cluster cluster = this.rig.own(new Cluster(acks > 0));
		LockTemplate holder = connect(cluster.settings(), "distributed-lock.replicas.acks=" + acks);
		LockTemplate other = connect(cluster.settings(), "distributed-lock.replicas.acks=" + acks);
		Lease lease = holder.acquire(KEY.leaseTime(Duration.ofSeconds(2)));
		Cluster.Migration migration = cluster.migrate("lock:key");
		Future<Boolean> waiter = this.rig.async(() -> other.execute(KEY.fenced(), Lease::isHeld));
		assertHolds(lease, Duration.ofMillis(2200));
		migration.moveKeys();
		assertHolds(lease, Duration.ofMillis(2200));
		assertThat(waiter).isNotDone();
		lease.close();
		migration.finish();
		assertThat(waiter.get()).isTrue();
	}

	@Test
	void confirmedLockSurvivesAFailoverAndOtherSlotsAreNotDisturbed() {
		Cluster cluster = this.rig.own(new Cluster(true));
		// It is given one seed, which dies.
		LockTemplate rival = start(
				List.of("spring.data.redis.cluster.nodes=127.0.0.1:" + cluster.masterOf("lock:key").port()))
			.locks();
		rival.acquire(KEY).close();
		LockTemplate locks = connect(cluster.settings());
		Lease lease = locks.acquire(LONG_KEY);
		RedisServer dead = cluster.masterOf("lock:key");
		dead.kill();
		IntStream.range(0, 20)
			.mapToObj((i) -> "key" + i)
			.filter((key) -> !cluster.masterOf("lock:" + key).equals(dead))
			.forEach((key) -> locks.acquire(key).close());
		eventually().ignoreExceptionsInstanceOf(LockUnavailableException.class)
			.until(() -> rival.tryAcquire(KEY, Duration.ZERO).isEmpty());
		lease.close();
		rival.acquire(KEY).close();
	}

	@Test
	void firstLockOnEachMasterWaitsForItsReplica() {
		Cluster cluster = this.rig.own(new Cluster(true));
		LockTemplate locks = start(cluster.settings(), "distributed-lock.replicas.timeout=100ms").locks();
		// One key on each master. Only a replica's first seconds of silence are waited
		// for.
		for (String key : List.of("{a}", "{b}", "{c}")) {
			RedisServer replica = cluster.replicaOf(cluster.masterOf(key));
			replica.freeze();
			assertThatExceptionOfType(LockUnavailableException.class)
				.isThrownBy(() -> locks.tryAcquire(key, Duration.ZERO));
			replica.thaw();
		}
	}

	@Test
	void documentedAclIsEnough() {
		Cluster cluster = this.rig.own(new Cluster(false));
		for (RedisServer node : cluster.nodes()) {
			ServerTests.createDocumentedUser(node, "+cluster", "+asking");
			node.call((it) -> it.aclSetUser("default", "resetkeys"));
		}
		LockTemplate locks = connect(ServerTests.asDocumentedUser(cluster));
		assertThat(IntStream.range(0, 10))
			.allMatch((i) -> locks.execute(LockRequest.of("key" + i).fenced(), Lease::isHeld));
	}

	@ParameterizedTest
	@ValueSource(strings = { "ip", "unknown-endpoint" })
	void everythingWorksWhileASlotStaysHalfMigrated(String endpoints) {
		Cluster cluster = this.rig.own(new Cluster(false));
		Instance app = start(cluster.settings());
		LockRequest brief = LockRequest.of("{beside}brief").leaseTime(Duration.ofMinutes(10));
		try (Beside beside = new Beside(app)) {
			Lease plain = app.locks().acquire(brief);
			Lease timed = app.locks().acquire(LockRequest.of("{beside}timed").minHoldTime(Duration.ofMinutes(5)));
			Lease shared = app.locks().acquire(LockRequest.of("{beside}shared").shared());
			if (!endpoints.equals("ip")) {
				assumeFalse(cluster.<Map<String, String>>call((it) -> it.configGet("cluster-preferred-endpoint-type"))
					.isEmpty());
				cluster.onMasters((it) -> it.configSet("cluster-preferred-endpoint-type", endpoints));
			}
			Cluster.Migration migration = cluster.migrate(Beside.LOCK);
			beside.awaitRounds();
			List.of(plain, timed, shared).forEach(Lease::close);
			assertThat(cluster.keys("lock:{beside}?*")).containsExactly("lock:{beside}timed");
			assertThat(app.bean(LockAdmin.class).inspect("{beside}timed").holders().get(0).token()).contains(":kept");
			assertThat(app.locks().tryAcquire("{beside}timed", Duration.ZERO)).isEmpty();
			try (Lease reader = app.locks().acquire(brief.shared().fenced())) {
				assertThat(reader.fencingToken()).isPositive();
				assertThat(app.locks().tryAcquire(brief, Duration.ZERO)).isEmpty();
			}
			migration.moveKeys();
			beside.awaitRounds();
			migration.finish();
			beside.awaitRounds();
		}
	}

	@Test
	void locksFollowAPlannedFailoverAndADeadMaster() {
		Cluster cluster = this.rig.own(new Cluster(true));
		try (Beside beside = new Beside(start(cluster.settings(), "spring.data.redis.timeout=1s",
				"spring.data.redis.lettuce.cluster.refresh.period=1s"))) {
			cluster.failOver(cluster.masterOf(Beside.LOCK));
			cluster.awaitHealthy();
			beside.awaitRounds();
			RedisServer dead = cluster.masterOf(Beside.LOCK);
			dead.kill();
			cluster.awaitTakeOver(dead);
			beside.awaitRounds();
		}
	}

	@Test
	void firstUseOfASlotIsNotRedirected() {
		Cluster cluster = this.rig.own(new Cluster(false));
		LockTemplate locks = connect(cluster.settings());
		IntStream.range(0, 50).forEach((i) -> locks.acquire("key" + i).close());
		assertThat(cluster.errors("MOVED")).isZero();
	}

}
