package dev.distlock.internal.template;

import java.util.Optional;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockException;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.HeldLocks;
import dev.distlock.internal.lease.Proceed;
import dev.distlock.internal.lease.ScopedWork;
import dev.distlock.internal.lease.SelfDeadlockException;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.lease.Work;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/** The entry point for callers that block. */
public final class BlockingLocks {

	private final Acquirer acquirer;

	private final ThreadScope scope;

	private final ScopedWork scoped;

	public BlockingLocks(Acquirer acquirer, ThreadScope scope, ScopedWork scoped) {
		this.acquirer = acquirer;
		this.scope = scope;
		this.scoped = scoped;
	}

	/** Takes or re-enters the lock for this thread, and runs the work. */
	<T extends @Nullable Object, E extends Exception> T execute(LockPlan plan, Work<T, E> work) throws E {
		return this.scoped.run(this.acquirer.acquire(plan, this.scope), work);
	}

	/** As {@link #execute}, but empty if this lock is busy. */
	<T, E extends Exception> Optional<T> executeUnlessBusy(LockPlan plan, Work<Optional<T>, E> work) throws E {
		DefaultLease lease;
		try {
			lease = this.acquirer.acquire(plan, this.scope);
		}
		catch (LockBusyException ex) {
			return Optional.empty();
		}
		return this.scoped.run(lease, work);
	}

	/**
	 * As {@link #execute}, but calls {@link LockedWork#refused} if it gets no lock.
	 */
	public <T extends @Nullable Object> T executeOrRefuse(LockPlan plan, LockedWork<T> work) throws Throwable {
		DefaultLease lease;
		try {
			lease = this.acquirer.acquire(plan, this.scope);
		}
		catch (LockException | Proceed | IllegalStateException ex) {
			return work.refused(ex);
		}
		return this.scoped.run(lease, work);
	}

	/** Returns a lease that belongs to no thread, though a transaction may keep it. */
	public DefaultLease acquire(LockPlan plan) {
		// A resumed lease must prove itself to the store, whatever this thread keeps.
		boolean resumes = plan.options().resumes() != null;
		DefaultLease lease = this.acquirer.acquire(plan, resumes ? HeldLocks.NONE : this.scope.keptOnly());
		this.scoped.lend(lease);
		return lease;
	}

	/** Returns a lease for work that starts on this thread, and may go on elsewhere. */
	DefaultLease acquireForFuture(LockPlan plan) {
		for (String key : plan.keys()) {
			if (this.scope.keepsOutFuture(plan, key)) {
				throw new SelfDeadlockException("The caller or its transaction holds lock " + LogText.of(key)
						+ " already, and a method that returns a future cannot re-enter it: its work could run beside the caller's, or miss what that has not committed. Lock only the outer method, or use LockTemplate.executeAsync to run after it");
			}
		}
		return this.acquirer.acquire(plan, this.scope.keptOnly());
	}

	Optional<Lease> current() {
		return this.scope.current();
	}

	/** Whether this thread's transaction keeps a key whose work has ended. */
	boolean keepsAnyKey() {
		return this.scope.keepsAnyKey();
	}

	/** Gives this thread the lock until it calls {@link #unlock} with the same id. */
	void lock(LockPlan plan, Object lockId) {
		this.scoped.lock(this.acquirer.awaitUninterruptibly(this.acquirer.start(plan, this.scope)), lockId);
	}

	/** As {@link #lock}, but an interrupt ends the wait. */
	void lockInterruptibly(LockPlan plan, Object lockId) {
		this.scoped.lock(this.acquirer.acquire(plan, this.scope), lockId);
	}

	/** Returns false if this thread holds no lock with that id. */
	boolean unlock(Object lockId) {
		return this.scoped.unlock(lockId);
	}

}
