package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.Map;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.redis.transport.Limits;
import dev.distlock.support.Messages;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

import org.springframework.data.redis.connection.RedisConnectionFactory;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** An instance that awaits many keys, and so asks seldom about each. */
class RestingWaiterTests {

	private static final Duration LEASE = Duration.ofSeconds(100);

	private static final AcquireOptions ALONE = new AcquireOptions(true, true);

	private static final AcquireOptions IN_A_CROWD = new AcquireOptions(true, true, 20_000);

	private static final Prefixes PREFIXES = new Prefixes("lock:", Map.of());

	private static final String QUEUE = new KeyLayout(PREFIXES).queue("key");

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final Messages messages = new Messages();

	private final LockExecutor store = new RedisLockExecutor(
			this.rig.start(this.redis).bean(RedisConnectionFactory.class), PREFIXES,
			new Limits(Rig.PATIENCE, 0, Duration.ofSeconds(1)));

	@BeforeEach
	void subscribe() {
		this.rig.own(this.store);
		this.rig.<AutoCloseable>own(this.store.start(id('r').instanceId(), this.messages)::run);
		eventually().until(() -> this.messages.subscriptions.get() == 1);
		this.store.acquire("key", id('a'), LEASE, ALONE).join();
	}

	@Test
	void placeAndQueueOutlastTheRestThoughAnotherWaiterAsksMoreOften() {
		long before = System.currentTimeMillis();
		Duration rest = refuse('r', IN_A_CROWD).retryIn();
		assertThat(rest).isBetween(Duration.ofSeconds(20), Duration.ofSeconds(40));
		assertThat(refuse('b', ALONE).retryIn()).isEqualTo(Duration.ofMillis(500));
		String entry = this.redis.call((it) -> it.hget(QUEUE, id('r').instanceId()));
		assertThat(Long.parseLong(entry.split(" ", -1)[1])).isGreaterThan(before + rest.toMillis());
		long queueLasts = this.redis.call((it) -> it.pttl(QUEUE));
		assertThat(System.currentTimeMillis() + queueLasts).isGreaterThan(before + rest.toMillis());
	}

	@Test
	void restEndsWhenTheHoldWouldExpire() {
		this.redis.call((it) -> it.pexpire("lock:key", 15_000));
		assertThat(refuse('r', IN_A_CROWD).retryBy()).isLessThanOrEqualTo(Duration.ofMillis(15_001));
	}

	@Test
	void waiterForAnotherLibrarysKeyStartsWithShortPauses() {
		this.redis.call((it) -> it.set("lock:key", "foreign"));
		AcquireResult.Refused refusal = refuse('r', IN_A_CROWD);
		assertThat(refusal.retryIn()).isLessThan(Duration.ofMillis(50));
		assertThat(refusal.retryBy()).isGreaterThanOrEqualTo(Duration.ofSeconds(20));
	}

	@Test
	void releaseWakesItBehindOthersWhoMayBeDead() {
		refuse('b', IN_A_CROWD);
		refuse('c', IN_A_CROWD);
		refuse('r', IN_A_CROWD);
		this.store.release("key", id('a'), Duration.ZERO).join();
		eventually().until(() -> this.messages.woken.contains("key"));
	}

	@Test
	void releaseThatLeavesAMinimumHoldWakesIt() {
		refuse('r', IN_A_CROWD);
		this.store.release("key", id('a'), Duration.ofSeconds(10)).join();
		eventually().until(() -> this.messages.woken.contains("key"));
	}

	@Test
	void deadWriterKeepsReadersOutNoLongerThanOneThatDidNotRest() {
		HoldId reader = HoldId.of("name", "d".repeat(32), 1, Mode.READER);
		this.store.acquire("shared", HoldId.of("name", "c".repeat(32), 1, Mode.READER), LEASE, ALONE).join();
		this.store.acquire("shared", id('r'), LEASE, IN_A_CROWD).join();
		AcquireResult.Refused refusal = (AcquireResult.Refused) this.store.acquire("shared", reader, LEASE, IN_A_CROWD)
			.join();
		assertThat(refusal.retryBy()).isLessThan(Duration.ofSeconds(2));
		eventually().until(() -> this.messages.woken.contains("shared"));
		eventually().atMost(Duration.ofSeconds(15))
			.until(() -> this.store.acquire("shared", reader, LEASE, ALONE).join() instanceof AcquireResult.Won);
	}

	@Test
	void waiterThatCannotBeWokenAsksInTimeToClaimItsTurn() {
		this.redis.call((it) -> it.aclSetUser("default", "resetchannels"));
		eventually().until(() -> refuse('r', IN_A_CROWD).retryBy().toMillis() <= 500);
	}

	@Test
	void engineIsToldOfEachNewSubscription() {
		this.redis.call((it) -> it.clientKill(new ClientKillParams().type(ClientType.PUBSUB)));
		eventually().until(() -> this.messages.subscriptions.get() > 1);
	}

	private AcquireResult.Refused refuse(char instance, AcquireOptions options) {
		return (AcquireResult.Refused) this.store.acquire("key", id(instance), LEASE, options).join();
	}

	private static HoldId id(char instance) {
		return HoldId.of("name", Integer.toHexString(instance).repeat(16), 1, Mode.EXCLUSIVE);
	}

}
