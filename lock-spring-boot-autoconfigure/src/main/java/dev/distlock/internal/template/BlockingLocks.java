package dev.distlock.internal.template;

import java.util.Optional;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockException;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.Enclosing;
import dev.distlock.internal.lease.Proceed;
import dev.distlock.internal.lease.ScopedWork;
import dev.distlock.internal.lease.ThreadBinding;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.lease.Work;
import dev.distlock.internal.options.LockPlan;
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
	 * As {@link #execute}, but the work has its own answer to a lock that it does not
	 * get.
	 */
	public <T extends @Nullable Object> T executeOrRefuse(LockPlan plan, LockedWork<T> work) throws Throwable {
		DefaultLease lease;
		try {
			lease = this.acquirer.acquire(plan, this.scope);
		}
		catch (LockException | Proceed ex) {
			return work.refused(ex);
		}
		return this.scoped.run(lease, work);
	}

	/** Returns a lease that belongs to no thread. */
	public DefaultLease acquire(LockPlan plan) {
		return this.acquirer.acquire(plan, Enclosing.NONE);
	}

	Optional<Lease> current() {
		return this.scope.current();
	}

	/** Gives this thread the lock until it calls {@link #unlock} with the same id. */
	void lock(LockPlan plan, Object lockId) {
		this.scope.bind(this.acquirer.awaitUninterruptibly(this.acquirer.start(plan, this.scope)), lockId);
	}

	/** As {@link #lock}. */
	void lockInterruptibly(LockPlan plan, Object lockId) {
		this.scope.bind(this.acquirer.acquire(plan, this.scope), lockId);
	}

	/** Returns false if this thread has not locked it. */
	boolean unlock(Object lockId) {
		Optional<ThreadBinding> locked = this.scope.lockedBy(lockId);
		locked.ifPresent((binding) -> {
			this.scope.unbind(binding);
			binding.lease().closeAndShare(this.scope::modesOf);
		});
		return locked.isPresent();
	}

}
