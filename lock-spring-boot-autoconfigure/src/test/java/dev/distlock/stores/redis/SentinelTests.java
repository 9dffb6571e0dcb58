package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import dev.distlock.support.Sentinels;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@Slow
class SentinelTests extends FaultTestCase {

	private final Sentinels redis = this.rig.own(new Sentinels());

	@Test
	void failoverBeforeReplicationLosesALockOnlyWithoutAcks() {
		LockTemplate trusting = connect(this.redis.settings(), "distributed-lock.replicas.acks=0");
		LockTemplate careful = connect(this.redis.settings(), "distributed-lock.replicas.acks=2");
		Lease confirmed = careful.acquire(LockRequest.of("confirmed").leaseTime(Duration.ofMinutes(10)));
		RedisServer master = this.redis.master();
		List<RedisServer> replicas = this.redis.replicas();
		replicas.forEach(RedisServer::freeze);
		master.call((it) -> it.clientKill(new ClientKillParams().type(ClientType.REPLICA)));

		assertUnavailable(careful).withMessageContaining("Only 0 of the 2 replicas");
		Lease unconfirmed = trusting.acquire(LONG_KEY.fenced());
		master.kill();
		replicas.forEach(RedisServer::thaw);
		this.redis.awaitMasterOtherThan(master);
		// A fixed number is kept to, though only one replica is left.
		eventually().untilAsserted(() -> assertUnavailable(careful).withMessageContaining("Only 1 of the 2 replicas"));
		this.redis.rejoin(master);

		careful.executeWithoutResult(KEY.fenced(),
				(rival) -> assertThat(rival.fencingToken()).isGreaterThan(unconfirmed.fencingToken()));
		assertThat(trusting.tryAcquire("confirmed", Duration.ofSeconds(2))).isEmpty();
		assertThatExceptionOfType(LockLostException.class).isThrownBy(unconfirmed::close);
		confirmed.close();
	}

	@Test
	@FirstClientOnly
	void distantSentinelHasTheWholeTimeOutAtAColdStart() {
		Relay distant = this.rig.own(new Relay(this.redis.sentinels().get(0).port()));
		distant.silence();
		LockTemplate locks = start(this.redis.settings(), "distributed-lock.command-timeout=6s",
				"spring.data.redis.sentinel.nodes=127.0.0.1:" + distant.port())
			.locks();
		Future<Boolean> first = this.rig.async(() -> locks.execute(KEY.waitTime(Duration.ZERO), Lease::isHeld));
		eventually().during(Duration.ofMillis(3200)).failFast(first::isDone).until(() -> !first.isDone());
		distant.heal();
		assertThat(first).succeedsWithin(Rig.PATIENCE).isEqualTo(true);
	}

	/** Jedis itself follows the Sentinels, by their announcements alone. */
	static List<Boolean> unannounced() {
		return CLIENT.equals("jedis") ? List.of(false) : List.of(false, true);
	}

	@ParameterizedTest
	@MethodSource("unannounced")
	void plannedFailoverMovesLocksAtOnceAndHoldersCheckTheirKeys(boolean unannounced) {
		if (unannounced) {
			this.redis.sentinels().forEach((sentinel) -> sentinel.call((it) -> it.aclSetUser("default", "-subscribe")));
		}
		Instance app = start(this.redis.settings());
		try (Beside beside = new Beside(app)) {
			Lease kept = app.locks().acquire(LockRequest.of("kept").leaseTime(Duration.ofMinutes(10)));
			Lease lost = app.locks().acquire(LONG_KEY);
			for (RedisServer replica : this.redis.replicas()) {
				eventually().until(() -> replica.keys("*").contains("lock:key"));
				replica.call((it) -> it.configSet("replica-read-only", "no"));
				replica.call((it) -> it.del("lock:key"));
			}
			RedisServer old = this.redis.failOver();
			// Well before Sentinel demotes the old master, which would hide the fault.
			eventually().atMost(Duration.ofSeconds(6)).until(() -> !lost.isHeld());
			app.locks()
				.executeWithoutResult("fresh", (lease) -> assertThat(this.redis.keys("*")).contains("lock:fresh"));
			assertThat(old.call(Jedis::role).get(0)).isEqualTo("master");
			kept.close();
			this.redis.demote(old);
			beside.awaitRounds();
		}
	}

	@Test
	void locksFollowAFailoverFromAStalledMaster() {
		try (Beside beside = new Beside(start(this.redis.settings(), "spring.data.redis.timeout=1s"))) {
			RedisServer old = this.redis.master();
			old.freeze();
			this.redis.awaitMasterOtherThan(old);
			old.thaw();
			this.redis.demote(old);
			beside.awaitRounds();
		}
	}

}
