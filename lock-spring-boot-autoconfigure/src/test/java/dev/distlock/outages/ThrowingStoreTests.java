package dev.distlock.outages;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.memory.MemoryStore;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** A store that throws, where it should fail a future, is a store that gave no answer. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(20)
class ThrowingStoreTests {

	@AutoClose
	private final Rig rig = new Rig();

	private final Instance app = this.rig.start(this.rig.own(new RedisServer()).settings(), Store.class, Job.class);

	private final LockTemplate locks = this.app.locks();

	private final Set<String> broken = this.app.bean(Store.class).broken;

	@AfterEach
	void repair() {
		this.broken.clear();
	}

	@Test
	void acquisitionIsUnavailableAndTheNextWorks() {
		LockRequest once = LockRequest.of("acquired").waitTime(Duration.ZERO);
		this.broken.addAll(List.of("acquire", "serverOf", "takesTogether"));
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> this.locks.acquire(once))
			.withMessageContaining("unable to create native thread");
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> this.locks.tryAcquire(LockRequest.of(List.of("a", "b")), Duration.ZERO));
		repair();
		this.locks.acquire(once).close();
	}

	@Test
	void releaseIsRepeated() {
		Lease lease = this.locks.acquire("released");
		this.broken.add("release");
		lease.close();
		repair();
		this.locks.acquire("released").close();
	}

	@Test
	void renewalIsRepeated() {
		Duration leaseTime = Duration.ofMillis(1500);
		Store store = this.app.bean(Store.class);
		try (Lease lease = this.locks.acquire(LockRequest.of("renewed").leaseTime(leaseTime))) {
			int before = store.thrown.get();
			this.broken.add("renew");
			eventually().until(() -> store.thrown.get() > before);
			repair();
			eventually().during(leaseTime).failFast(() -> !lease.isHeld()).until(lease::isHeld);
		}
	}

	@Test
	void methodDoesNotProceedOnAProbeThatThrows() {
		this.broken.addAll(List.of("acquire", "reaches"));
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(this.app.bean(Job.class)::run);
		assertThat(this.app.holding()).isZero();
	}

	static class Job {

		@DistributedLock(name = "job", waitTime = "0", onUnavailable = OnUnavailable.PROCEED)
		void run() {
		}

	}

	static class Store extends MemoryStore {

		final Set<String> broken = ConcurrentHashMap.newKeySet();

		final AtomicInteger thrown = new AtomicInteger();

		Store() {
			super(Map.of());
		}

		private void check(String method) {
			if (this.broken.contains(method)) {
				this.thrown.incrementAndGet();
				throw new IllegalStateException("unable to create native thread");
			}
		}

		@Override
		public CompletableFuture<AcquireResult> acquire(String key, HoldId token, Duration lease,
				AcquireOptions approach) {
			check("acquire");
			return super.acquire(key, token, lease, approach);
		}

		@Override
		public CompletableFuture<Boolean> renew(String key, HoldId token, Duration lease) {
			check("renew");
			return super.renew(key, token, lease);
		}

		@Override
		public CompletableFuture<Boolean> release(String key, HoldId token, Duration keep) {
			check("release");
			return super.release(key, token, keep);
		}

		@Override
		public CompletableFuture<Boolean> reaches(String key) {
			check("reaches");
			return super.reaches(key);
		}

		@Override
		public boolean takesTogether(String key, String other) {
			check("takesTogether");
			return false;
		}

		@Override
		public Object serverOf(String key) {
			check("serverOf");
			return this;
		}

	}

}
