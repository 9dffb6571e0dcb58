package dev.distlock.internal.template;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Function;

import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.internal.lease.SelfDeadlockException;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Durations;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/** A lock as a {@link Lock}. Its state is in the thread's scope, not in this object. */
public final class LockView implements Lock {

	private final BlockingLocks locks;

	private final Id id;

	/** Gives the plan for a wait time. Null stands for the lock's own wait time. */
	private final Function<@Nullable Duration, LockPlan> plans;

	public LockView(BlockingLocks locks, Id id, Function<@Nullable Duration, LockPlan> plans) {
		this.locks = locks;
		this.id = id;
		this.plans = plans;
	}

	@Override
	public void lock() {
		this.locks.lock(this.plans.apply(longestWait()), this.id);
	}

	@Override
	public void lockInterruptibly() throws InterruptedException {
		lockWithin(longestWait());
	}

	/**
	 * A transaction keeps keys after their unlock, which can deadlock code that never
	 * nests its locks. So a thread with a kept key waits only for the lock's own wait
	 * time.
	 */
	private @Nullable Duration longestWait() {
		return this.locks.keepsAnyKey() ? null : Durations.FOR_EVER;
	}

	@Override
	public boolean tryLock() {
		try {
			this.locks.lock(this.plans.apply(Duration.ZERO), this.id);
			return true;
		}
		catch (LockBusyException | SelfDeadlockException ex) {
			return false;
		}
	}

	@Override
	public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
		try {
			lockWithin(Duration.ofNanos(Math.max(0, unit.toNanos(time))));
			return true;
		}
		catch (LockBusyException | SelfDeadlockException ex) {
			return false;
		}
	}

	private void lockWithin(@Nullable Duration time) throws InterruptedException {
		if (Thread.interrupted()) {
			throw new InterruptedException();
		}
		try {
			this.locks.lockInterruptibly(this.plans.apply(time), this.id);
		}
		catch (LockInterruptedException ex) {
			Thread.interrupted();
			throw (InterruptedException) new InterruptedException(ex.getMessage()).initCause(ex);
		}
	}

	@Override
	public void unlock() {
		if (!this.locks.unlock(this.id)) {
			throw new IllegalMonitorStateException(
					"This thread has not locked " + LogText.of(this.id.keys().toString()));
		}
	}

	@Override
	public Condition newCondition() {
		throw new UnsupportedOperationException("A distributed lock has no conditions");
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof LockView that && this.locks == that.locks && this.id.equals(that.id);
	}

	@Override
	public int hashCode() {
		return this.id.hashCode();
	}

	/** Equal for all views of the same lock, whatever their times. */
	public record Id(Object keys, boolean shared) {
	}

	record Pair(Lock readLock, Lock writeLock) implements ReadWriteLock {
	}

}
