package dev.distlock.internal.lease;

import java.util.List;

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
		ThreadBinding binding = this.scope.bind(lease, null);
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
		DefaultLease lease = binding.lease();
		if (!lease.isClosed() && isKept(binding)) {
			this.scope.endWork(binding);
			lease.reportLoss();
		}
		else {
			this.scope.unbind(binding);
			lease.close();
		}
	}

	private boolean isKept(ThreadBinding binding) {
		for (LeaseHook hook : this.hooks) {
			if (hook.keep(binding)) {
				return true;
			}
		}
		return false;
	}

	/** Starts asynchronous work. The thread has the lease until the work returns. */
	public <T extends @Nullable Object> T begin(DefaultLease lease, Work<T, Throwable> work) throws Throwable {
		lease.ensureHeld();
		ThreadBinding binding = this.scope.bind(lease, null);
		try {
			return work.run(lease);
		}
		finally {
			this.scope.unbind(binding);
		}
	}

	private interface Ending extends AutoCloseable {

		@Override
		void close();

	}

}
