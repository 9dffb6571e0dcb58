package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockMode;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.stores.SharedLockContract;
import dev.distlock.support.Instance;
import dev.distlock.support.Topology;
import dev.distlock.tck.internal.FullStoreContract;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** What holds wherever Redis keeps a queue, which is everywhere but under Redlock. */
abstract class QueuedLockContract extends RedisLockContract implements SharedLockContract {

	QueuedLockContract(Supplier<Topology> topology, String... settings) {
		super(topology, settings);
	}

	@Test
	void instancesAreServedInArrivalOrderAndNobodyBarges() {
		List<Instance> waiters = List.of(this.second, this.rig.own(newInstance()), this.rig.own(newInstance()));
		List<Instance> served = new CopyOnWriteArrayList<>();
		this.here.executeWithoutResult(KEY, (lease) -> waiters.forEach((waiter) -> {
			this.rig.async(() -> waiter.locks().execute(KEY, (turn) -> served.add(waiter)));
			eventually().until(() -> topology().queued() == waiters.indexOf(waiter) + 1);
		}));
		this.here.executeWithoutResult(KEY, (lease) -> assertThat(served).isEqualTo(waiters));
	}

	@Test
	void operatorSeesSharersAndTheQueueAndFreesOneSharer() {
		LockAdmin admin = this.first.bean(LockAdmin.class);
		Lease stuck = this.here.acquire(KEY.permits(1));
		CompletableFuture<Lease> waiter = this.there.acquireAsync(KEY);
		eventually().until(() -> admin.inspect("key").queue().equals(List.of("second")));
		LockAdmin.Holder holder = admin.inspect("key").holders().get(0);
		assertThat(holder.mode()).isEqualTo(LockMode.SHARED);
		assertThat(admin.forceRelease("key", holder.token())).isTrue();
		waiter.join().close();
		assertThatExceptionOfType(LockLostException.class).isThrownBy(stuck::close);
	}

	@Test
	void waiterThatTimesOutLeavesTheQueue() {
		this.here.executeWithoutResult(KEY, (lease) -> {
			assertThat(this.there.tryAcquire(KEY, Duration.ofMillis(100))).isEmpty();
			assertThat(storedKeys()).containsExactly("lock:key");
		});
	}

	@Nested
	class Commands extends FullStoreContract {

		@Override
		protected LockExecutor newStore() {
			return idleStore();
		}

	}

}
