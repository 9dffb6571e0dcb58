package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Heap;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** The contract on the default set-up, and what a lock costs there. */
class StandaloneTests extends QueuedLockContract {

	StandaloneTests() {
		super(RedisServer::new);
	}

	@Test
	void uncontendedLockIsOneSetAndOneScript() {
		// The shared instances may still be reporting another test's waits.
		RedisServer redis = this.rig.own(new RedisServer());
		LockTemplate locks = this.rig.start(redis).warmedUp().locks();
		redis.awaitListeners(1);
		List<String> commands = List.of("set", "evalsha", "eval");
		AtomicReference<List<Long>> calls = new AtomicReference<>();
		// The script that counts replicas can spoil a run, and shows by its own INFO.
		eventually().pollInSameThread().until(() -> {
			redis.call(Jedis::configResetStat);
			for (int i = 0; i < 100; i++) {
				locks.executeWithoutResult(KEY, Lease::ensureHeld);
			}
			calls.set(commands.stream().map(redis::calls).toList());
			return redis.calls("info") == commands.size();
		});
		assertThat(calls.get()).containsExactly(100L, 100L, 0L);
	}

	@Test
	void thousandKeysAreTakenAndMoreAreRefused() {
		List<String> keys = IntStream.rangeClosed(0, 1000).mapToObj(Integer::toString).toList();
		assertThatIllegalArgumentException().isThrownBy(() -> this.here.acquire(LockRequest.of(keys)))
			.withMessageContaining("1,000");
		this.here.executeWithoutResult(LockRequest.of(keys.subList(0, 1000)),
				(lease) -> assertThat(storedKeys()).hasSize(1000));
	}

	@Test
	void forcedReleaseReachesAWaiterInTheStuckHoldersOwnInstance() {
		topology().awaitListeners(2);
		Lease stuck = this.here.acquire(KEY.leaseTime(Duration.ofMinutes(10)));
		CompletableFuture<Lease> waiter = this.here.acquireAsync(KEY);
		this.second.bean(LockAdmin.class)
			.forceRelease("key", this.first.bean(LockAdmin.class).heldHere().get(0).token());
		waiter.join().close();
		assertThat(stuck.isHeld()).isFalse();
	}

	@Test
	void forcedReleaseWithAWaitersTokenLeavesItsPlaceAlone() {
		CompletableFuture<Lease> waiter;
		try (Lease ignored = this.here.acquire(KEY)) {
			waiter = this.there.acquireAsync(KEY);
			eventually().until(() -> topology().queued() == 1);
			String[] entry = topology().queueEntries().get(0).split(" ", 3);
			assertThat(this.first.bean(LockAdmin.class).forceRelease("key", entry[2])).isFalse();
			assertThat(topology().queueEntries()).singleElement()
				.asString()
				.as("its time of arrival")
				.startsWith(entry[0]);
		}
		waiter.join().close();
	}

	@Test
	void releaseWakesTheNextInstanceOnItsOwnChannel() throws Exception {
		topology().awaitListeners(2);
		topology().call(Jedis::configResetStat);
		serveWaitersOnDistinctKeys(1, () -> eventually().until(() -> topology().queued() == 1));
		assertThat(topology().calls("publish")).isEqualTo(1);
	}

	@Test
	void twoThousandWaitersNeedNoFurtherConnection() throws Exception {
		topology().awaitListeners(2);
		long before = topology().connections();
		serveWaitersOnDistinctKeys(2000, () -> eventually()
			.untilAsserted(() -> assertThat(topology().connections()).isLessThanOrEqualTo(before)));
	}

	@Test
	@Slow
	void manyDistinctKeysLeaveNoMemoryOrThreadsBehind() throws Exception {
		lockDistinctKeys("warm-up", 2000);
		long heap = Heap.used();
		long threads = libraryThreads();
		lockDistinctKeys("key", Integer.getInteger("distlock.test.keys", 20_000));
		assertThat(Heap.used() - heap).isLessThan(1_000_000);
		assertThat(libraryThreads()).isLessThanOrEqualTo(threads);
	}

	private void lockDistinctKeys(String name, int count) throws Exception {
		this.rig.inParallel(8, (number) -> {
			for (int i = number; i < count; i += 8) {
				this.here.executeWithoutResult(name + i, Lease::ensureHeld);
			}
		});
	}

	private static long libraryThreads() {
		return Thread.getAllStackTraces().keySet().stream().filter((it) -> it.getName().startsWith("distlock")).count();
	}

}
