package dev.distlock.internal.template;

import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;

import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockRequest;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Option;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.support.Durations;
import dev.distlock.internal.support.Printable;

/** A lock as a {@link Lock}. Its state is in the thread's scope, not in this object. */
final class LockView implements Lock {

	static final Overrides READER = Overrides.NONE.with(Option.SHARED, true);

	static final Overrides WRITER = Overrides.NONE.with(Option.ALWAYS_EXCLUSIVE, true);

	private final LockPlanner planner;

	private final BlockingLocks locks;

	private final LockRequest request;

	/** Wins over the request. */
	private final Overrides mode;

	/** Equal for all views of the same lock, whatever their times. */
	private final Object id;

	LockView(LockPlanner planner, BlockingLocks locks, LockRequest request, Overrides mode) {
		this.mode = mode;
		this.planner = planner;
		this.locks = locks;
		this.request = request;
		this.id = Arrays.asList(request.getName(), request.getKeys(),
				!mode.get(Option.ALWAYS_EXCLUSIVE) && (mode.get(Option.SHARED) || request.isShared()));
	}

	@Override
	public void lock() {
		this.locks.lock(planFor(Durations.FOR_EVER), this.id);
	}

	@Override
	public void lockInterruptibly() throws InterruptedException {
		lockWithin(Durations.FOR_EVER);
	}

	@Override
	public boolean tryLock() {
		try {
			this.locks.lock(planFor(Duration.ZERO), this.id);
			return true;
		}
		catch (LockBusyException ex) {
			return false;
		}
	}

	@Override
	public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
		try {
			lockWithin(Duration.ofNanos(Math.max(0, unit.toNanos(time))));
			return true;
		}
		catch (LockBusyException ex) {
			return false;
		}
	}

	private void lockWithin(Duration time) throws InterruptedException {
		if (Thread.interrupted()) {
			throw new InterruptedException();
		}
		try {
			this.locks.lockInterruptibly(planFor(time), this.id);
		}
		catch (LockInterruptedException ex) {
			Thread.interrupted();
			throw (InterruptedException) new InterruptedException(ex.getMessage()).initCause(ex);
		}
	}

	private LockPlan planFor(Duration waitTime) {
		return this.planner.plan(this.request, this.mode.with(Option.WAIT_TIME, waitTime));
	}

	@Override
	public void unlock() {
		if (!this.locks.unlock(this.id)) {
			throw new IllegalMonitorStateException(
					"This thread has not locked " + Printable.of(this.request.getKeys()));
		}
	}

	@Override
	public Condition newCondition() {
		throw new UnsupportedOperationException("A distributed lock has no conditions");
	}

	record Pair(Lock readLock, Lock writeLock) implements ReadWriteLock {

	}

}
