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
import dev.distlock.internal.options.Option;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.support.Durations;
import dev.distlock.internal.support.Printable;

/** A lock as a {@link Lock}. Its state is in the thread's scope, not in this object. */
final class LockView implements Lock {

	static final Overrides READER = Overrides.NONE.with(Option.SHARED, true);

	static final Overrides WRITER = Overrides.NONE.with(Option.ALWAYS_EXCLUSIVE, true);

	private final Acquirer acquirer;

	private final LockRequest request;

	/** Wins over the request. */
	private final Overrides mode;

	/** Equal for all views of the same lock, whatever their times. */
	private final Object id;

	LockView(Acquirer acquirer, LockRequest request, Overrides mode) {
		this.mode = mode;
		this.acquirer = acquirer;
		this.request = request;
		this.id = Arrays.asList(request.getName(), request.getKeys(),
				!mode.get(Option.ALWAYS_EXCLUSIVE) && (mode.get(Option.SHARED) || request.isShared()));
	}

	@Override
	public void lock() {
		own(start(Durations.FOR_EVER, false).awaitUninterruptibly());
	}

	@Override
	public void lockInterruptibly() throws InterruptedException {
		lockWithin(Durations.FOR_EVER);
	}

	@Override
	public boolean tryLock() {
		try {
			own(start(Duration.ZERO, false).awaitUninterruptibly());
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
			own(start(time, true).await());
		}
		catch (LockInterruptedException ex) {
			Thread.interrupted();
			throw (InterruptedException) new InterruptedException(ex.getMessage()).initCause(ex);
		}
	}

	/** A thread that must not notice an interrupt cannot be used to send. */
	private Acquisition start(Duration time, boolean interruptible) {
		Overrides call = this.mode.with(Option.WAIT_TIME, time);
		return this.acquirer.start(this.acquirer.planner.plan(this.request, call), this.acquirer.scope::find,
				interruptible);
	}

	private Scoped own(DefaultLease lease) {
		return new Scoped(this.acquirer.scope, lease, this.id);
	}

	@Override
	public void unlock() {
		this.acquirer.scope.entries()
			.stream()
			.filter((entry) -> this.id.equals(entry.lockId))
			.findFirst()
			.orElseThrow(() -> new IllegalMonitorStateException(
					"This thread has not locked " + Printable.of(this.request.getKeys())))
			.release();
	}

	@Override
	public Condition newCondition() {
		throw new UnsupportedOperationException("A distributed lock has no conditions");
	}

	record Pair(Lock readLock, Lock writeLock) implements ReadWriteLock {

	}

}
