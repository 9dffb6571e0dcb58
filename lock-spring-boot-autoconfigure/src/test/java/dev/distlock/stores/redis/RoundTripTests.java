package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.ShardingProxy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.catchThrowable;

/** What goes to Redis as one command, and where it must not. */
class RoundTripTests extends FaultTestCase {

	private static final List<String> KEYS = IntStream.range(0, 200).mapToObj((i) -> "key" + i).toList();

	private static final LockRequest ALL = LockRequest.of(KEYS).waitTime(PATIENCE).leaseTime(Duration.ofMinutes(10));

	private static final String[] NO_BACKGROUND_SCRIPTS = { "distributed-lock.fleet-reports=false",
			"distributed-lock.replicas.acks=0" };

	private static final String PROXY_ERROR = "ERR Connection timed out";

	private final RedisServer redis = this.rig.own(new RedisServer());

	@Test
	void fencedLockIsOneScriptAndItsRelease() {
		LockTemplate locks = connect(this.redis.settings(), NO_BACKGROUND_SCRIPTS);
		long first = locks.<Long, RuntimeException>execute(LONG_KEY.fenced(), Lease::fencingToken);
		long before = this.redis.calls("evalsha");

		assertThat(locks.<Long, RuntimeException>execute(LONG_KEY.fenced(), Lease::fencingToken)).isGreaterThan(first);
		assertThat(this.redis.calls("evalsha") - before).isEqualTo(2);
	}

	@Test
	void manyKeysAreTakenInOneScriptAndReleasedAHundredAtATime() {
		LockTemplate locks = takingTogether(this.redis.settings()).locks();
		locks.acquire(ALL).close();
		long before = this.redis.calls("evalsha");

		try (Lease lease = locks.acquire(ALL)) {
			assertThat(this.redis.keys("lock:key*")).hasSameSizeAs(lease.keys());
		}
		assertThat(this.redis.calls("evalsha") - before).isEqualTo(3);
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void manyKeysAreGivenBackTogetherIfTheLastIsBusy() {
		Instance app = takingTogether(this.redis.settings());
		this.redis.call((it) -> it.set("lock:key99", "theirs"));
		long before = this.redis.calls("evalsha");

		assertThat(app.locks().tryAcquire(ALL, Duration.ZERO)).isEmpty();
		app.awaitIdle();
		assertThat(this.redis.keys("lock:key*")).containsExactly("lock:key99");
		assertThat(this.redis.calls("evalsha") - before).isLessThan(10);
	}

	@Test
	void manyKeysAreGivenBackTogetherIfTheirCallerHasLeft() {
		Relay relay = this.rig.own(new Relay(this.redis.port()));
		LockTemplate locks = takingTogether(relay.settings()).locks();
		locks.acquire(ALL).close();
		long before = this.redis.calls("evalsha");
		relay.holdReplies();
		CompletableFuture<Lease> leaving = locks.acquireAsync(ALL);
		eventually().until(() -> this.redis.keys("lock:key*").size() == KEYS.size());
		leaving.cancel(false);
		relay.heal();

		eventually().until(() -> this.redis.keys("lock:key*").isEmpty());
		assertThat(this.redis.calls("evalsha") - before).isLessThan(10);
	}

	@ParameterizedTest
	@NullSource
	@ValueSource(strings = PROXY_ERROR)
	void keysTakenByAScriptWhoseReplyIsLostAreNotLeftHeld(String error) {
		Relay relay = this.rig.own(new Relay(this.redis.port()));
		LockTemplate locks = takingTogether(relay.settings()).locks();
		locks.acquire(ALL).close();
		relay.replaceReplyTo("lock:key1", error);

		locks.acquire(ALL).close();
		assertThat(relay.hasDropped()).isTrue();
		eventually().until(() -> this.redis.keys("*").isEmpty());
	}

	@Test
	void keysThatAFullRedisRefusedNeedNoCleanUp() {
		LockExecutor store = takingTogether(this.redis.settings()).bean(LockExecutor.class);
		HoldId token = HoldId.of("me", "0".repeat(32), 1, Mode.EXCLUSIVE);
		AcquireOptions withFollower = new AcquireOptions(true, true, false, false, false,
				List.of(new AcquireOptions.Further("b", token)), 1);
		this.redis.call((it) -> it.configSet("maxmemory", "1"));

		StoreException refusal = StoreException
			.from(catchThrowable(store.acquire("a", token, PATIENCE, withFollower)::join));
		assertThat(refusal).hasMessageContaining("OOM");
		assertThat(refusal.mayHaveRun()).isFalse();
		assertThat(this.redis.keys("lock:?")).isEmpty();
	}

	@Test
	void keysReleasedByAScriptWhoseReplyIsLostDoNotCountAsLost() {
		Relay relay = this.rig.own(new Relay(this.redis.port()));
		LockTemplate locks = takingTogether(relay.settings()).locks();
		LockRequest two = LockRequest.of(List.of("key1", "key2")).waitTime(PATIENCE);
		locks.acquire(two).close();
		Lease lease = locks.acquire(two);
		relay.replaceReplyTo("lock:key1", PROXY_ERROR);
		assertThatNoException().isThrownBy(lease::close);
		assertThat(relay.hasDropped()).isTrue();
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void heartbeatsOfManyWaitersShareScriptsAndEachFindsItsOwnKeyFree() {
		Instance waiting = takingTogether(this.redis.settings());
		KEYS.forEach((key) -> this.redis.call((it) -> it.set("lock:" + key, "old:a:1:x")));
		List<CompletableFuture<Lease>> waiters = KEYS.stream()
			.map((key) -> waiting.locks().acquireAsync(LockRequest.of(key).waitTime(PATIENCE)))
			.toList();
		eventually().until(() -> this.redis.keys("lock:~q*").size() == KEYS.size());
		long scripts = this.redis.calls("evalsha");
		long heartbeats = this.redis.calls("hset");
		eventually().until(() -> this.redis.calls("hset") - heartbeats >= 600);
		assertThat(this.redis.calls("evalsha") - scripts).isLessThan((this.redis.calls("hset") - heartbeats) / 2);

		this.redis.call((it) -> it.del("lock:key150"));
		waiters.get(150).join().close();
		assertThat(waiters).filteredOn(CompletableFuture::isDone).hasSize(1);
		waiters.forEach((waiter) -> waiter.cancel(false));
	}

	/** Jedis does not connect to a server without HELLO. */
	@Test
	@FirstClientOnly
	void behindAProxyThatGoesByTheFirstKeyEachLockIsOnItsOwnServer() throws Exception {
		RedisServer odd = this.rig.own(new RedisServer());
		LockTemplate locks = connect(this.rig.own(new ShardingProxy(this.redis, odd)).settings());

		for (int i = 0; i < 5; i++) {
			try (Lease lease = locks.acquire(ALL)) {
				assertThat(odd.keys("lock:key*")).allMatch(ShardingProxy::isOdd).isNotEmpty();
				assertThat(this.redis.keys("lock:key*")).noneMatch(ShardingProxy::isOdd).isNotEmpty();
				assertThat(lease.isHeld()).isTrue();
			}
		}
	}

	@Test
	void instancesInAQueueStartOnTheReleasesMessage() throws Exception {
		List<LockTemplate> instances = IntStream.range(0, 3).mapToObj((i) -> connect(this.redis.settings())).toList();
		this.redis.awaitListeners(3);

		// A claim calls PEXPIRE. Readiness is brief, so a slow machine may need another
		// try.
		eventually().until(() -> {
			Lease first = instances.get(0).acquire(LONG_KEY);
			CompletableFuture<Lease> second = queueAsync(instances.get(1));
			CompletableFuture<Lease> third = queueAsync(instances.get(2));
			first.close();
			eventually().until(second::isDone);
			long claims = this.redis.calls("pexpire");
			second.join().close();
			third.join().close();
			return this.redis.calls("pexpire") == claims;
		});
	}

	private CompletableFuture<Lease> queueAsync(LockTemplate locks) {
		long before = this.redis.queued();
		CompletableFuture<Lease> waiter = locks.acquireAsync(LONG_KEY);
		eventually().until(() -> this.redis.queued() > before);
		return waiter;
	}

	private Instance takingTogether(List<String> server) {
		Instance instance = start(server, NO_BACKGROUND_SCRIPTS).warmedUp();
		eventually().until(() -> instance.bean(LockExecutor.class).takesTogether("a", "b"));
		return instance;
	}

}
