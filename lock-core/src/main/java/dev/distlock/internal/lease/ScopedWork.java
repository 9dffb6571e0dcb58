package dev.distlock.internal.lease;

import java.util.List;
import java.util.Optional;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.store.Mode;
import org.jspecify.annotations.Nullable;

/** Runs work with its lease bound to the thread. */
public final class ScopedWork {

	private final ThreadScope scope;

	private final List<LeaseHook> hooks;

	public ScopedWork(ThreadScope scope, List<LeaseHook> hooks) {
		this.scope = scope;
		this.hooks = hooks;
	}

	/**
	 * Runs blocking work, and then closes the lease unless a hook keeps it. A loss is
	 * thrown, or suppressed on the work's own failure.
	 */
	public <T extends @Nullable Object, E extends Throwable> T run(DefaultLease lease, Work<T, E> work) throws E {
		ThreadBinding binding = bind(lease, null);
		WorkEnd workEnd = () -> end(binding);
		try (workEnd) {
			try {
				return work.run(lease);
			}
			catch (Throwable ex) {
				lease.state().markFailed();
				throw ex;
			}
		}
	}

	private void end(ThreadBinding binding) {
		unbind(binding);
		if (binding.isKept()) {
			binding.lease().state().endWork();
			if (binding.lease().throwsLoss()) {
				binding.lease().ensureNotLost();
			}
		}
		else {
			binding.lease().close();
		}
	}

	/** Starts asynchronous work. The thread has the lease until the work returns. */
	public <T extends @Nullable Object> T begin(DefaultLease lease, Work<T, Throwable> work) throws Throwable {
		lease.ensureHeld();
		ThreadBinding binding = bind(lease, null);
		binding.async = true;
		try {
			return work.run(lease);
		}
		finally {
			unbind(binding);
		}
	}

	/** Gives the lease to this thread until {@link #unlock}. */
	public void lock(DefaultLease lease, Object lockId) {
		bind(lease, lockId);
	}

	/** Returns false if this thread has not locked it. */
	public boolean unlock(Object lockId) {
		Optional<ThreadBinding> locked = this.scope.lockedBy(lockId);
		locked.ifPresent((binding) -> {
			this.scope.unbind(binding);
			closeAndShare(binding.lease());
		});
		return locked.isPresent();
	}

	/**
	 * A thread that unlocks a write lock, and still has the read lock, becomes a reader.
	 */
	private void closeAndShare(DefaultLease lease) {
		lease.close();
		for (Hold hold : lease.holdsEvenIfReleased()) {
			List<Mode> remaining = this.scope.modesOf(hold);
			hold.shareAs(remaining);
			if (!remaining.isEmpty() && lease.throwsLoss()) {
				TakenKeys.ensureHeld(hold);
			}
		}
	}

	/** Lets this thread's transaction keep a lease that belongs to no thread. */
	public void lend(DefaultLease lease) {
		this.scope.lend(lease, this::offer);
	}

	private ThreadBinding bind(DefaultLease lease, @Nullable Object lockId) {
		ThreadBinding binding = this.scope.bind(lease, lockId);
		offer(binding);
		return binding;
	}

	private void offer(ThreadBinding binding) {
		for (LeaseHook hook : this.hooks) {
			hook.bound(binding);
		}
	}

	private void unbind(ThreadBinding binding) {
		for (LeaseHook hook : this.hooks) {
			hook.workEnded(binding);
		}
		this.scope.unbind(binding);
	}

	private interface WorkEnd extends AutoCloseable {

		@Override
		void close();

	}

}
