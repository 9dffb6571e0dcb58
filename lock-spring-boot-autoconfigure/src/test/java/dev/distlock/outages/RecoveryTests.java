package dev.distlock.outages;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** What an outage costs, and wake-ups that stay away. */
@ExtendWith(OutputCaptureExtension.class)
class RecoveryTests extends FaultTestCase {

	private final RedisServer redis = this.rig.own(new RedisServer());

	@Test
	@Slow
	void commandsThatAFrozenRedisNeverGotAreNotCleanedUp() {
		LockTemplate locks = connect(this.redis.settings(), "distributed-lock.command-timeout=500ms");
		this.redis.call(Jedis::configResetStat);
		this.redis.freeze();
		// A timeout closes the connection, unless an earlier reply was still on its way.
		assertUnavailable(locks);
		assertUnavailable(locks);
		failMany(locks, 1000, Duration.ZERO);
		this.redis.thaw();
		locks.acquire(KEY).close();
		eventually().during(Duration.ofSeconds(2))
			.atMost(Duration.ofSeconds(10))
			.until(() -> this.redis.calls("evalsha") < 500);
	}

	@Test
	void waitersShareABudgetForRetries() {
		LockTemplate locks = connect(this.redis.settings());
		this.redis.call((it) -> it.configSet("min-replicas-to-write", "1"));
		long start = System.nanoTime();
		failMany(locks, 500, Duration.ofSeconds(2));
		long budget = 50 + 200 * (1 + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start));
		// Each has a first and a last try of its own.
		assertThat(this.redis.errors("NOREPLICAS")).isPositive().isLessThanOrEqualTo(2 * 500 + budget);
	}

	private static void failMany(LockTemplate locks, int count, Duration wait) {
		IntStream.range(0, count)
			.mapToObj((i) -> locks.acquireAsync(LockRequest.of("key" + i).waitTime(wait)))
			.toList()
			.forEach((call) -> assertThat(call).failsWithin(PATIENCE)
				.withThrowableThat()
				.withCauseInstanceOf(LockUnavailableException.class));
	}

	@Test
	@FirstClientOnly
	void manyLossesAreSummedUp(CapturedOutput output) {
		Instance app = start(this.redis.settings(), "distributed-lock.lease-time=6s").warmedUp();
		IntStream.range(0, 300).forEach((i) -> app.locks().acquire("many" + i));
		this.redis.call(Jedis::flushAll);
		app.awaitIdle();
		app.close();
		eventually().atMost(Duration.ofSeconds(10))
			.untilAsserted(() -> assertThat(output).contains(" more locks were lost"));
		assertThat(output.getAll().lines().filter((line) -> line.contains("was lost"))).hasSizeBetween(1, 20);
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	@Slow
	void missingWakeUpLeadsToPollingAndANewSubscription(boolean deadSubscription, CapturedOutput output)
			throws Exception {
		Relay relay = this.rig.own(new Relay(this.redis.port()));
		LockTemplate holder = connect(this.redis.settings());
		LockTemplate other = connect(relay.settings());
		this.redis.awaitListeners(2);
		if (deadSubscription) {
			relay.loseMessages();
		}
		else {
			this.redis.call((it) -> it.aclSetUser("default", "-publish"));
		}
		this.redis.call(Jedis::configResetStat);
		eventually().atMost(Duration.ofSeconds(15)).until(() -> {
			Lease lease = holder.acquire(KEY);
			Future<Boolean> waiter = queue(other, this.redis);
			lease.close();
			return waiter.get() && this.redis.calls("subscribe") > 0;
		});
		eventually().untilAsserted(() -> assertThat(output).contains("A wake-up did not arrive"));
		// Heartbeats alone would need longer than that for so many.
		Lease lease = holder.acquire(LONG_KEY);
		Future<Boolean> waiter = queue(other, this.redis);
		long before = this.redis.calls("evalsha");
		eventually().atMost(Duration.ofSeconds(15)).until(() -> this.redis.calls("evalsha") > before + 40);
		lease.close();
		assertThat(waiter.get()).isTrue();
	}

	@Test
	void instanceThatMayNotPublishIsNoticedAmongOthersThatMay(CapturedOutput output) {
		this.redis.call((it) -> it.aclSetUser("mute", "on", ">secret", "~*", "&*", "+@all", "-publish"));
		LockTemplate mute = connect(this.redis.settings(), "spring.data.redis.username=mute",
				"spring.data.redis.password=secret");
		LockTemplate sound = connect(this.redis.settings());
		LockTemplate waiting = connect(this.redis.settings());
		this.redis.awaitListeners(3);
		eventually().atMost(Duration.ofSeconds(15)).until(() -> {
			for (LockTemplate holder : List.of(sound, mute)) {
				Lease lease = holder.acquire(KEY);
				Future<Boolean> waiter = queue(waiting, this.redis);
				lease.close();
				assertThat(waiter.get()).isTrue();
			}
			return output.getAll().contains("A wake-up did not arrive");
		});
	}

}
