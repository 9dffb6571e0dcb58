package dev.distlock.outages;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Commands and replies that are dropped, delayed or never come. */
class NetworkTests extends FaultTestCase {

	private static final String QUICK = "distributed-lock.command-timeout=500ms";

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final Relay relay = this.rig.own(new Relay(this.redis.port()));

	@Test
	void droppedReplyToAnAcquireStillGivesTheLockAndOneReleaseFreesIt() {
		LockTemplate locks = connect(this.relay.settings());
		this.relay.dropReplyTo("lock:key");
		locks.executeWithoutResult(LONG_KEY, (lease) -> assertThat(this.relay.hasDropped()).isTrue());
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void droppedReplyToAReleaseIsNoLoss() {
		connect(this.relay.settings()).executeWithoutResult(LONG_KEY, (lease) -> this.relay.dropReplyTo("lock:key"));
		assertThat(this.relay.hasDropped()).isTrue();
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void acquireThatRunsAfterItsFirstCleanUpIsRemovedToo() {
		LockTemplate locks = connect(this.relay.settings(), QUICK);
		this.redis.call(Jedis::configResetStat);
		this.relay.silenceOpenConnections();
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> locks.tryAcquire(LONG_KEY, Duration.ZERO));
		eventually().until(() -> this.redis.calls("evalsha") > 0);
		assertThat(this.redis.calls("set")).isZero();
		this.relay.heal();
		eventually().until(() -> this.redis.calls("set") == 1 && this.redis.keys("*").isEmpty());
	}

	@Test
	void callersBehindASilentOrStoppedRedisAreToldUnavailable() throws Exception {
		LockTemplate locks = connect(Rig.with(this.redis.settings(), "spring.data.redis.timeout=10m"), QUICK);
		this.redis.freeze();
		this.rig.inParallel(5, (number) -> assertUnavailable(locks));
		this.redis.kill();
		this.rig.inParallel(5, (number) -> assertUnavailable(locks));
	}

	@Test
	void applicationStartsWithoutRedisAndLocksOnceItIsUp() throws Exception {
		this.redis.kill();
		LockTemplate locks = start(this.redis.settings()).locks();
		assertUnavailable(locks);
		this.redis.start();
		this.redis.awaitListeners(1);
		Lease holder = connect(this.redis.settings()).acquire(KEY);
		Future<Boolean> waiter = queue(locks, this.redis);
		holder.close();
		assertThat(waiter.get()).isTrue();
		assertThat(this.redis.calls("publish")).isEqualTo(1);
	}

	@Test
	@Slow
	void holdsSurviveHalfALeaseWithoutRedisAndARenewalThatFails() {
		LockTemplate locks = connect(this.relay.settings(), "distributed-lock.lease-time=4s");
		try (Lease one = locks.acquire("one"); Lease other = locks.acquire("other")) {
			this.relay.cut();
			assertHolds(one, Duration.ofSeconds(2));
			this.relay.dropReplyTo("lock:one");
			this.relay.heal();
			assertHolds(one, Duration.ofSeconds(3));
			assertThat(other.isHeld()).isTrue();
			assertThat(this.relay.hasDropped()).isTrue();
		}
	}

	@Test
	void holderThatIsCutOffKnowsBeforeARivalEnters() {
		LockTemplate rival = connect(this.redis.settings());
		LockTemplate locks = connect(this.relay.settings());
		// A lease counted from the reply would outlast the key by this much.
		this.relay.delay(Duration.ZERO, Duration.ofMillis(300));
		Lease lease = locks.acquire(KEY.leaseTime(Duration.ofMillis(1500)));
		this.relay.silence();
		AtomicInteger told = new AtomicInteger();
		lease.onLost(told::incrementAndGet);
		rival.executeWithoutResult(KEY, (successor) -> assertThat(lease.isHeld()).isFalse());
		assertThatExceptionOfType(LockLostException.class).isThrownBy(lease::close);
		eventually().during(Duration.ofMillis(100)).until(() -> told.get() == 1);
		this.relay.heal();
	}

	@Test
	void failedReleaseDoesNotFailTheWorkAndIsRetried() {
		connect(this.relay.settings(), QUICK).executeWithoutResult(LONG_KEY, (lease) -> this.relay.cut());
		assertThat(this.redis.keys("*")).containsExactly("lock:key");
		this.relay.heal();
		eventually().until(() -> this.redis.keys("*").isEmpty());
	}

	@Test
	void thousandsOfInterruptedAcquiresLeaveNoKey() throws Exception {
		Instance instance = start(this.redis.settings(), "distributed-lock.lease-time=10m");
		AtomicInteger interrupted = new AtomicInteger();
		this.rig.inParallel(2, (seed) -> {
			Random random = new Random(seed);
			for (int i = 0; i < 1500; i++) {
				String key = "key" + random.nextInt(5);
				Thread caller = new Thread(() -> {
					try {
						instance.locks().executeWithoutResult(key, Lease::keys);
					}
					catch (LockInterruptedException ex) {
						interrupted.incrementAndGet();
					}
				});
				caller.start();
				LockSupport.parkNanos(random.nextInt(300_000));
				caller.interrupt();
				caller.join();
			}
		});
		assertThat(interrupted).hasPositiveValue();
		instance.awaitIdle();
		eventually().until(() -> this.redis.keys("*").isEmpty());
	}

	@Test
	void waiterWhoseSubscriptionDiesClaimsItsGrantByPolling() throws Exception {
		Lease holder = connect(this.redis.settings()).acquire(LONG_KEY);
		Future<Boolean> waiter = queue(connect(this.redis.settings()), this.redis);
		this.redis.awaitListeners(2);
		this.redis.call((it) -> it.aclSetUser("default", "-subscribe"));
		this.redis.call((it) -> it.clientKill(new ClientKillParams().type(ClientType.PUBSUB)));
		holder.close();
		assertThat(waiter.get()).isTrue();
	}

	@Test
	void fiveDeadWaitersCostAtMostTwoClaimTimesInAll() throws Exception {
		Lease holder = connect(this.redis.settings()).acquire(LONG_KEY);
		List<Future<Boolean>> doomed = Stream.generate(() -> connect(this.relay.settings()))
			.limit(5)
			.toList()
			.stream()
			.map((locks) -> queue(locks, this.redis))
			.toList();
		Future<Boolean> live = queue(connect(this.redis.settings()), this.redis);
		this.relay.cut();
		Queue<String> heard = this.redis.overhear(this.rig);
		holder.close();
		assertThat(live.get()).isTrue();
		// Each reservation is published, and a dead instance sits on one for a second.
		assertThat(heard).filteredOn((message) -> message.endsWith(" lock:key")).hasSizeBetween(1, 2);
		doomed.forEach((waiter) -> waiter.cancel(true));
	}

	@Test
	@FirstClientOnly
	@Slow
	void liveWaiterKeepsItsPlaceBeyondEveryTimeLimitOfTheQueue() throws Exception {
		LockTemplate locks = connect(this.redis.settings());
		Lease holder = locks.acquire(LONG_KEY);
		Future<Boolean> waiter = queue(connect(this.redis.settings()), this.redis);
		String arrival = arrivalInQueue();
		eventually().pollInterval(Duration.ofMillis(200))
			.during(Duration.ofSeconds(6))
			.until(() -> arrivalInQueue().equals(arrival));
		holder.close();
		assertThat(waiter.get()).isTrue();
	}

	private String arrivalInQueue() {
		return this.redis.queueEntries().get(0).split(" ", 2)[0];
	}

	@Test
	void lockingGoesOnAfterScriptFlushAndAfterARestart() {
		LockTemplate locks = connect(this.redis.settings());
		locks.executeWithoutResult(LONG_KEY, (lease) -> this.redis.call(Jedis::scriptFlush));
		assertThat(this.redis.keys("*")).isEmpty();
		this.redis.kill();
		this.redis.start();
		assertThat(locks.<Boolean, RuntimeException>execute(KEY.fenced(), Lease::isHeld)).isTrue();
	}

}
