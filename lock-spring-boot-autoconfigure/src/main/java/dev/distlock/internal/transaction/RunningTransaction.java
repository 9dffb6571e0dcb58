package dev.distlock.internal.transaction;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

import dev.distlock.internal.lease.ThreadBinding;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** One of a thread's transactions, and the leases that it keeps until it completes. */
final class RunningTransaction implements TransactionSynchronization {

	/** Both are null under a manager that is not a bean. */
	final @Nullable Object manager;

	final @Nullable TransactionExecution execution;

	private final ThreadScope scope;

	private final List<ThreadBinding> kept = new ArrayList<>();

	/** The synchronizations of ours that Spring has yet to call, with this one. */
	private int pending;

	private boolean suspended = true;

	private final Consumer<RunningTransaction> onEnd;

	RunningTransaction(ThreadScope scope, @Nullable Object manager, @Nullable TransactionExecution execution,
			Consumer<RunningTransaction> onEnd) {
		this.scope = scope;
		this.manager = manager;
		this.execution = execution;
		this.onEnd = onEnd;
		if (execution == null
				|| (execution instanceof DefaultTransactionStatus status && status.isNewSynchronization())) {
			TransactionSynchronizationManager.registerSynchronization(this);
			this.pending = 1;
			this.suspended = false;
		}
	}

	/** False once it has completed, and under a manager with no synchronization. */
	boolean canKeep() {
		return this.pending > 0;
	}

	/**
	 * Another manager's transaction suspends this too, although it can still be joined.
	 */
	boolean isSuspended() {
		return this.suspended;
	}

	/** False if it is too late. */
	boolean keep(ThreadBinding binding) {
		if (!this.suspended && !TransactionSynchronizationManager.isSynchronizationActive()) {
			return false;
		}
		this.kept.add(binding);
		if (!this.suspended) {
			// So that the callbacks which the work has registered still run under its
			// lock.
			this.pending++;
			TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
				@Override
				public void afterCompletion(int status) {
					RunningTransaction.this.afterCompletion(status);
				}
			});
		}
		return true;
	}

	@Override
	public void suspend() {
		this.suspended = true;
	}

	@Override
	public void resume() {
		this.suspended = false;
	}

	/** For a manager that is not a bean, and so is not guarded. */
	@Override
	public void beforeCommit(boolean readOnly) {
		this.kept.forEach((binding) -> binding.lease().ensureNotLost());
	}

	/** Sends all releases at once, so that a silent store costs one time-out. */
	@Override
	public void afterCompletion(int status) {
		if (--this.pending > 0) {
			return;
		}
		this.onEnd.accept(this);
		// A key's last release decides on its minimum hold, which any success has earned.
		this.kept.sort(Comparator.comparing((binding) -> !binding.lease().hasFailed()));
		List<CompletableFuture<?>> releases = new ArrayList<>();
		for (ThreadBinding binding : this.kept) {
			this.scope.unbind(binding);
			if (status == STATUS_ROLLED_BACK) {
				binding.lease().markFailed();
			}
			releases.add((this.kept.size() == 1) ? binding.lease().releaseOnThisThread() : binding.lease().release());
		}
		releases.forEach(Waits::join);
	}

}
