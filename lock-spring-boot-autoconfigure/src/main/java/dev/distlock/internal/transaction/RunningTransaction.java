package dev.distlock.internal.transaction;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

import dev.distlock.internal.engine.Hold;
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

	private final Set<String> exclusiveKeys = new HashSet<>();

	/** For each savepoint, how many leases were kept before it. */
	private final Map<Object, Integer> savepoints = new WeakHashMap<>();

	/** The synchronizations of ours that Spring has yet to call, with this one. */
	private int pending;

	private boolean suspended = true;

	private boolean completing;

	private boolean finished;

	private @Nullable TransactionExecution nested;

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
		return this.pending > 0 && (this.suspended || TransactionSynchronizationManager.isSynchronizationActive());
	}

	/**
	 * Another manager's transaction suspends this too, although it can still be joined.
	 */
	boolean isSuspended() {
		return this.suspended;
	}

	/** True once the database has committed or rolled back, and only callbacks remain. */
	boolean isFinished() {
		return this.finished;
	}

	/** Notes a savepoint's transaction, unless it is inside another. */
	void nest(TransactionExecution inner) {
		if (!isInSavepoint()) {
			this.nested = inner;
		}
	}

	boolean isInSavepoint() {
		return this.nested != null && !this.nested.isCompleted();
	}

	void keep(ThreadBinding binding) {
		if (!binding.isKept() && binding.keep()) {
			this.kept.add(binding);
		}
	}

	/** Notes that work under these holds can join this transaction. */
	void mayWriteUnder(List<Hold> holds) {
		holds.stream().filter((hold) -> hold.mode().isExclusive()).map(Hold::key).forEach(this.exclusiveKeys::add);
	}

	/** Has the callbacks that are registered so far run under the kept locks. */
	void outlastCallbacks() {
		if (!this.suspended) {
			this.pending++;
			TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

				@Override
				public void afterCompletion(int status) {
					RunningTransaction.this.afterCompletion(status);
				}

			});
		}
	}

	/** Whether work under the key may have written what is not committed yet. */
	boolean mayHaveWrittenUnder(String key) {
		return !this.completing && this.exclusiveKeys.contains(key);
	}

	/**
	 * Stops a commit if one of the leases is lost.
	 * @param writes whether the commit is worth a question to the store
	 */
	static void check(Collection<ThreadBinding> bindings, boolean writes) {
		if (writes) {
			bindings.stream()
				.flatMap((binding) -> binding.lease().holdsToConfirm().stream())
				.distinct()
				.map(Hold::confirm)
				.toList()
				.forEach(Waits::join);
		}
		bindings.forEach((binding) -> binding.lease().ensureNotLost());
	}

	/** First, so that it knows of the end before any of the application's callbacks. */
	@Override
	public int getOrder() {
		return HIGHEST_PRECEDENCE;
	}

	@Override
	public void savepoint(Object savepoint) {
		this.savepoints.put(savepoint, this.kept.size());
	}

	/** Work that is undone has not earned its minimum hold. */
	@Override
	public void savepointRollback(Object savepoint) {
		this.kept.subList(this.savepoints.getOrDefault(savepoint, 0), this.kept.size())
			.forEach((binding) -> binding.lease().markFailed());
	}

	@Override
	public void suspend() {
		this.suspended = true;
	}

	@Override
	public void resume() {
		this.suspended = false;
	}

	/** A manager that is a bean has a listener, which asks the store later than this. */
	@Override
	public void beforeCommit(boolean readOnly) {
		check(this.kept, this.execution == null && !readOnly);
	}

	@Override
	public void beforeCompletion() {
		this.completing = true;
	}

	@Override
	public void afterCommit() {
		this.finished = true;
	}

	/** Sends all releases at once, so that a silent store costs one time-out. */
	@Override
	public void afterCompletion(int status) {
		this.finished = true;
		if (--this.pending > 0) {
			return;
		}
		this.onEnd.accept(this);
		// A key's last release decides on its minimum hold, which any success has earned.
		this.kept.sort(Comparator.comparing((binding) -> !binding.lease().hasFailed()));
		List<CompletableFuture<?>> releases = new ArrayList<>();
		for (ThreadBinding binding : this.kept) {
			if (status == STATUS_ROLLED_BACK) {
				binding.lease().markFailed();
			}
			Supplier<CompletableFuture<?>> letGo = () -> this.scope.letGo(binding);
			releases.add((this.kept.size() == 1) ? binding.lease().onThisThread(letGo) : letGo.get());
		}
		releases.forEach(Waits::join);
	}

}
