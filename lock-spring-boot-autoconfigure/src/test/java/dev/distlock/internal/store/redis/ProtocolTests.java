package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireOptions.Further;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Commands that come twice, late or never, sent to a real Redis one at a time. */
class ProtocolTests {

	private static final Duration LEASE = Duration.ofSeconds(100);

	private static final List<String> KEYS = new KeyLayout(new Prefixes("lock:", Map.of())).turnKeys("key");

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final LockExecutor store = this.rig.start(this.redis).bean(LockExecutor.class);

	@Test
	void repeatedAcquireFindsItsOwnHoldIdAndNeverShortensTheLease() {
		assertThat(acquire(id('a', 1))).isEqualTo(AcquireResult.WON);
		assertThat(this.store.acquire("key", id('a', 1), Duration.ofSeconds(1), new AcquireOptions(true, true)).join())
			.isEqualTo(AcquireResult.WON);
		assertThat(this.store.renew("key", id('a', 1), Duration.ofSeconds(1)).join()).isTrue();
		assertThat(millisLeft()).isGreaterThan(50_000);
	}

	@Test
	void releaseReservesTheKeyForTheFirstInTheQueueWhoMustClaimIt() {
		acquire(id('a', 1));
		acquire(id('c', 1));
		acquire(id('b', 1));
		release(id('a', 1));
		assertThat(holder()).isEqualTo(id('c', 1).text());
		assertThat(millisLeft()).isLessThanOrEqualTo(1000);
		assertThat(acquire(id('c', 1))).isEqualTo(AcquireResult.WON);
		assertThat(millisLeft()).isGreaterThan(50_000);
	}

	@Test
	void lateCommandsOfADeadHoldIdLeaveItsSuccessorsPlaceAlone() {
		acquire(id('a', 1));
		acquire(id('b', 10));
		acquire(id('c', 1));
		acquire(id('b', 9));
		assertThat(release(id('b', 9))).isFalse();
		release(id('a', 1));
		assertThat(holder()).isEqualTo(id('b', 10).text());
	}

	@Test
	void waiterThatDiesAfterSayingReadyKeepsOthersOutForItsLease() {
		handOffToOneThatIsReady();

		assertThat(holder()).isEqualTo(id('b', 1).text());
		assertThat(acquire(id('c', 1))).isInstanceOf(AcquireResult.Refused.class);
		this.redis.call((it) -> it.pexpire("lock:key", 1));
		eventually().until(() -> acquire(id('c', 1)).equals(AcquireResult.WON));
	}

	@Test
	void readinessLapsesSoThatAWaiterThatDiedEarlierCostsOnlyTheClaimTime() {
		acquire(id('a', 1));
		acquire(id('b', 1));
		assertThat(ready(id('b', 1))).isEqualTo("yes");
		eventually().until(() -> this.redis.keys("lock:~n*").isEmpty());
		acquire(id('b', 1));
		release(id('a', 1));

		assertThat(millisLeft()).isLessThanOrEqualTo(1000);
	}

	@Test
	void readinessOfOneHoldIdGivesNoOtherItsLease() {
		acquire(id('a', 1));
		acquire(id('b', 1));
		this.redis.call((it) -> it.set(KEYS.get(2), "100000 " + id('b', 2).text()));
		release(id('a', 1));

		assertThat(millisLeft()).isLessThanOrEqualTo(1000);
	}

	@Test
	void lateReadinessOfAHoldIdThatHasLeftWritesNothing() {
		acquire(id('a', 1));
		acquire(id('b', 1));
		release(id('b', 1));
		assertThat(ready(id('b', 1))).isEqualTo("no");
		acquire(id('b', 11));

		assertThat(ready(id('b', 1))).isEqualTo("no");
		assertThat(this.redis.keys("lock:~n*")).isEmpty();
	}

	@Test
	void severalKeysAreTakenUpToTheFirstThatIsNotFreeAlsoByARepeatedCommand() {
		this.redis.call((it) -> it.sadd("lock:m", "foreign"));
		AcquireOptions options = new AcquireOptions(true, true, false, false, false,
				List.of(new Further("l", id('a', 2)), new Further("m", id('a', 3)), new Further("n", id('a', 4))), 1);

		for (Duration lease : List.of(LEASE, Duration.ofSeconds(1))) {
			assertThat(this.store.acquire("key", id('a', 1), lease, options).join())
				.isEqualTo(new AcquireResult.Won(1, 0));
		}
		assertThat(this.redis.keys("*")).containsExactly("lock:key", "lock:l", "lock:m");
		assertThat(millisLeft()).isGreaterThan(50_000);

		assertThat(
				this.store
					.acquire("key", id('b', 1), LEASE,
							new AcquireOptions(true, true, false, false, false, List.of(new Further("n", id('b', 2))),
									1))
					.join())
			.isInstanceOf(AcquireResult.Refused.class);
		assertThat(this.redis.keys("lock:n")).isEmpty();
	}

	@Test
	void oneLocksOddValueOrErrorStaysInItsOwnLineOfABatch() {
		this.redis.call((it) -> it.set("odd", "text\nwon 0 0"));
		this.redis.call((it) -> it.set("no-queue", "text"));
		List<String> arguments = new ArrayList<>(List.of("3"));
		IntStream.range(0, 3).forEach((i) -> arguments.addAll(List.of("", id('a', i).text(), "1000", "500")));

		Object reply = this.redis.call((it) -> it.eval(Script.JOIN.each().getScriptAsString(),
				List.of("odd", "queue", "other", "no-queue", "free", "queue2"), arguments));
		assertThat(reply).isEqualTo("busy -1 text won 0 0\n\nwon 0 0");
	}

	/** Readiness is brief, so a slow machine may need another try. */
	private void handOffToOneThatIsReady() {
		eventually().until(() -> {
			this.redis.call(Jedis::flushAll);
			acquire(id('a', 1));
			acquire(id('b', 1));
			ready(id('b', 1));
			release(id('a', 1));
			return millisLeft() > 50_000;
		});
	}

	private Object ready(HoldId id) {
		return this.redis.call((it) -> it.eval(Script.READY.lua().getScriptAsString(), KEYS.subList(1, 3),
				List.of(id.text(), "100000")));
	}

	private static HoldId id(char instance, int sequence) {
		return HoldId.of("name", String.valueOf(instance).repeat(32), sequence, Mode.EXCLUSIVE);
	}

	private AcquireResult acquire(HoldId id) {
		return this.store.acquire("key", id, LEASE, new AcquireOptions(true, true)).join();
	}

	private boolean release(HoldId id) {
		return this.store.release("key", id, Duration.ZERO).join();
	}

	private String holder() {
		return this.redis.call((it) -> it.get("lock:key"));
	}

	private long millisLeft() {
		return this.redis.call((it) -> it.pttl("lock:key"));
	}

}
