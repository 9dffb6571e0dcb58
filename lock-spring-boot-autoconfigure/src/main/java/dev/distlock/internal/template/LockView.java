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
import dev.distlock.internal.support.Printable;

/** A lock as a {@link Lock}. Its state is in the thread's scope, not in this object. */
final class LockView implements Lock {

	private final Acquirer acquirer;

	private final LockRequest request;

	/** Wins over the request. */
	private final LockSettings mode;

	/** Equal for all views of the same lock, whatever their times. */
	private final Object id;

	LockView(Acquirer acquirer, LockRequest request, LockSettings mode) {
		this.mode = mode;
		this.acquirer = acquirer;
		this.request = request;
		this.id = Arrays.asList(request.getName(), request.getKeys(),
				!mode.equals(LockSettings.WRITER) && (mode.shared() || request.isShared()));
	}

	@Override
	public void lock() {
		own(start(LockSettings.FOR_EVER, false).awaitUninterruptibly());
	}

	@Override
	public void lockInterruptibly() throws InterruptedException {
		lockWithin(LockSettings.FOR_EVER);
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
		LockSettings call = this.mode.over(LockSettings.of(this.request.waitTime(time)));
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
