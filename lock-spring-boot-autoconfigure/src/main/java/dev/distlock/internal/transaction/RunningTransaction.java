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

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.lease.DefaultLease;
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

	/** This and {@link #execution} are null under a manager that is not a bean. */
	final @Nullable Object manager;

	final @Nullable TransactionExecution execution;

	private final ThreadScope scope;

	private final List<ThreadBinding> kept = new ArrayList<>();

	/** The keys of the exclusive work that could join this transaction. */
	private final Set<String> exclusiveKeys = new HashSet<>();

	/** For each savepoint, how many leases were kept before it. */
	private final Map<Object, Integer> savepoints = new WeakHashMap<>();

	/**
	 * How many calls of {@link #afterCompletion} are still to come. The last one
	 * releases.
	 */
	private int pendingCompletions;

	private boolean suspended = true;

	private Stage stage = Stage.RUNNING;

	/** The outermost NESTED transaction that was last begun inside this one. */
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
			this.pendingCompletions = 1;
			this.suspended = false;
		}
	}

	/**
	 * False once the transaction has completed, and under a manager with no
	 * synchronization.
	 */
	boolean canKeep() {
		return this.pendingCompletions > 0
				&& (this.suspended || TransactionSynchronizationManager.isSynchronizationActive());
	}

	/**
	 * Also true inside another manager's transaction, where work can still join this one.
	 */
	boolean isSuspended() {
		return this.suspended;
	}

	/** True once the database has committed or rolled back, and only callbacks remain. */
	boolean isFinished() {
		return this.stage == Stage.FINISHED;
	}

	/** Notes that a NESTED transaction has begun inside this one. */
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

	/** Puts the release after every callback that has been registered so far. */
	void releaseAfterCallbacks() {
		if (!this.suspended) {
			this.pendingCompletions++;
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
		return this.stage == Stage.RUNNING && this.exclusiveKeys.contains(key);
	}

	/**
	 * Stops a commit if one of the leases is lost.
	 * @param writes whether the transaction may have written, so that the store must be
	 * asked
	 */
	static void ensureNotLost(Collection<ThreadBinding> bindings, boolean writes) {
		List<DefaultLease> leases = bindings.stream().map(ThreadBinding::lease).toList();
		if (writes) {
			Waits.join(CommitRules.confirm(leases));
		}
		leases.forEach(DefaultLease::ensureNotLost);
	}

	/**
	 * Comes first, so that the stage is right when the application's callbacks take
	 * locks.
	 */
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
			.forEach((binding) -> binding.lease().state().markFailed());
	}

	@Override
	public void suspend() {
		this.suspended = true;
	}

	@Override
	public void resume() {
		this.suspended = false;
	}

	/**
	 * If the manager is a bean, the hook's listener asks the store, closer to the commit.
	 */
	@Override
	public void beforeCommit(boolean readOnly) {
		ensureNotLost(this.kept, this.execution == null && !readOnly);
	}

	@Override
	public void beforeCompletion() {
		this.stage = Stage.COMPLETING;
	}

	@Override
	public void afterCommit() {
		this.stage = Stage.FINISHED;
	}

	/** Sends all releases at once, so that a silent store costs one time-out. */
	@Override
	public void afterCompletion(int status) {
		this.stage = Stage.FINISHED;
		if (--this.pendingCompletions > 0) {
			return;
		}
		this.onEnd.accept(this);
		this.kept.sort(Comparator.comparing(ThreadBinding::lease, CommitRules.RELEASE_ORDER));
		List<CompletableFuture<?>> releases = new ArrayList<>();
		for (ThreadBinding binding : this.kept) {
			if (status == STATUS_ROLLED_BACK) {
				binding.lease().state().markFailed();
			}
			releases.add(this.scope.letGo(binding, this.kept.size() == 1));
		}
		releases.forEach(Waits::join);
	}

	private enum Stage {

		RUNNING, COMPLETING, FINISHED

	}

}
