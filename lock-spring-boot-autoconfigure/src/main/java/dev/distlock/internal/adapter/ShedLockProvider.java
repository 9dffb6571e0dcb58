package dev.distlock.internal.adapter;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;

import dev.distlock.LockBusyException;
import dev.distlock.OnLost;
import dev.distlock.internal.engine.Ending.Released;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.options.Purpose;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.support.Durations;
import dev.distlock.internal.support.Timer;
import dev.distlock.internal.support.Waits;
import dev.distlock.internal.template.BlockingLocks;
import net.javacrumbs.shedlock.core.AbstractSimpleLock;
import net.javacrumbs.shedlock.core.ClockProvider;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.SimpleLock;

import org.springframework.util.function.SingletonSupplier;

/**
 * ShedLock's provider. As with its own, a lock lasts for {@code lockAtMostFor} with no
 * renewal: a job cannot hear of a loss, so a short outage must not cause one.
 */
public final class ShedLockProvider implements ExtensibleLockProvider {

	/** Begins this adapter's keys within the library, and selects their stored prefix. */
	public static final String NAMESPACE = "~shedlock:";

	/**
	 * A lease must outlast the round trip that wins it. A job with a shorter
	 * {@code lockAtMostFor} is still released on time, by the timer.
	 */
	private static final Duration SHORTEST_LEASE = Duration.ofSeconds(1);

	private static final Overrides JOB = Overrides.of((set) -> {
		set.waitTime = Duration.ZERO;
		set.minHoldTime = Duration.ZERO;
		set.purpose = Purpose.Role.ADAPTER;
		set.onLost = OnLost.LOG;
	});

	private final LockPlanner planner;

	private final BlockingLocks locks;

	private final Prefixes prefixes;

	private final Timer timer;

	public ShedLockProvider(LockPlanner planner, BlockingLocks locks, Prefixes prefixes, Timer timer) {
		this.planner = planner;
		this.locks = locks;
		this.prefixes = prefixes;
		this.timer = timer;
	}

	@Override
	public Optional<SimpleLock> lock(LockConfiguration job) {
		Overrides call = JOB.with((set) -> {
			set.leaseTime = leaseOf(job);
			set.maxHoldTime = set.leaseTime;
		});
		try {
			DefaultLease lease = this.locks.acquire(
					this.planner.planExact(this.prefixes.keyOf(NAMESPACE, job.getName()), job.getName(), call, true));
			return Optional.of(new Held(job, lease, lease.holds().get(0)));
		}
		catch (LockBusyException ex) {
			return Optional.empty();
		}
	}

	private static Duration leaseOf(LockConfiguration job) {
		Duration time = Durations.checked("lockAtMostFor", job.getLockAtMostFor(), Duration.ZERO);
		return (time.compareTo(SHORTEST_LEASE) < 0) ? SHORTEST_LEASE : time;
	}

	/**
	 * A lock from when it was taken or extended, until it is unlocked or extended again.
	 */
	private final class Held extends AbstractSimpleLock {

		private final DefaultLease lease;

		private final Hold hold;

		private final long deadline;

		private final Future<?> expiry;

		/** The first call releases, and a later one can wait for that. */
		private final Supplier<CompletableFuture<?>> release;

		Held(LockConfiguration job, DefaultLease lease, Hold hold) {
			super(job);
			this.lease = lease;
			this.hold = hold;
			this.release = SingletonSupplier.of(() -> lease.end(Released.COMPLETED));
			hold.keepFor(Duration.between(ClockProvider.now(), job.getLockAtLeastUntil()));
			this.deadline = ShedLockProvider.this.timer.now() + job.getLockAtMostFor().toNanos();
			this.expiry = ShedLockProvider.this.timer.schedule(job.getLockAtMostFor().toNanos(), this::release);
		}

		@Override
		protected void doUnlock() {
			this.expiry.cancel(false);
			Waits.join(release());
		}

		private CompletableFuture<?> release() {
			return this.release.get();
		}

		@Override
		protected Optional<SimpleLock> doExtend(LockConfiguration longer) {
			if (isHeld()) {
				this.hold.extend(leaseOf(longer));
			}
			this.expiry.cancel(false);
			// Check again: the expiry may have run before it was cancelled, but only if
			// the deadline has passed.
			if (isHeld()) {
				return Optional.of(new Held(longer, this.lease, this.hold));
			}
			doUnlock();
			return Optional.empty();
		}

		private boolean isHeld() {
			return this.deadline - ShedLockProvider.this.timer.now() > 0 && this.lease.isHeld();
		}

	}

}
