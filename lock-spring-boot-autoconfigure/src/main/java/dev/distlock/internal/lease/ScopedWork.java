package dev.distlock.internal.lease;

import java.util.List;
import java.util.Optional;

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
		Ending ending = () -> end(binding);
		try (ending) {
			try {
				return work.run(lease);
			}
			catch (Throwable ex) {
				lease.markFailed();
				throw ex;
			}
		}
	}

	private void end(ThreadBinding binding) {
		unbind(binding);
		if (binding.isKept()) {
			binding.lease().endWork();
			binding.lease().reportLoss();
		}
		else {
			binding.lease().close();
		}
	}

	/** Starts asynchronous work. The thread has the lease until the work returns. */
	public <T extends @Nullable Object> T begin(DefaultLease lease, Work<T, Throwable> work) throws Throwable {
		lease.ensureHeld();
		lease.markAsync();
		ThreadBinding binding = bind(lease, null);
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
			binding.lease().closeAndShare(this.scope::modesOf);
		});
		return locked.isPresent();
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

	private interface Ending extends AutoCloseable {

		@Override
		void close();

	}

}
