package dev.distlock.internal.transaction;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Predicate;

import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.lease.SelfDeadlockException;
import dev.distlock.internal.lease.ThreadBinding;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlan;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Ties a thread's leases to its transactions: a lease is kept until they complete, and a
 * lost one stops a commit.
 */
public final class TransactionHook extends ManagerListening implements LeaseHook {

	private final ThreadScope scope;

	/** The thread's transactions, outermost first. Spring shows only the innermost. */
	@SuppressWarnings("ThreadLocalUsage")
	private final ThreadLocal<@Nullable List<RunningTransaction>> running = new ThreadLocal<>();

	/** The manager on which each locked method has begun a transaction of its own. */
	private final Map<ThreadBinding, Object> ownManagers = Collections.synchronizedMap(new WeakHashMap<>());

	public TransactionHook(ThreadScope scope) {
		this.scope = scope;
	}

	@Override
	protected TransactionExecutionListener listenerFor(Object manager) {
		return new Listener(manager);
	}

	/**
	 * Refuses a key that a suspended transaction keeps. The work could not join that
	 * transaction, and so would not see what it wrote under the key.
	 */
	@Override
	public void admit(LockPlan plan) {
		List<RunningTransaction> all = running();
		if (all.isEmpty() || !plan.options().freshReads()) {
			return;
		}
		// This is NOT_SUPPORTED. Under REQUIRES_NEW, nothing says which transaction will
		// be suspended, so the listener makes this check when the new one begins.
		boolean joinsNone = plan.options().ownTransaction() != null && !plan.options().holdUntilCommit();
		List<RunningTransaction> joinable = joinsNone ? List.of() : joinable(all, null);
		all.stream()
			.filter((transaction) -> !joinable.contains(transaction))
			.forEach((suspended) -> refuseKeysOf(suspended, plan.keys(), 0));
	}

	/**
	 * Refuses a key that is only kept. A call from inside work that still holds the key
	 * is a plain re-entry, and passes.
	 * @param ownDepth 1 if the work in question has got its lease already, or else 0
	 */
	private void refuseKeysOf(RunningTransaction suspended, List<String> keys, int ownDepth) {
		for (String key : keys) {
			if (suspended.mayHaveWrittenUnder(key) && this.scope.has(key) && this.scope.depthOf(key) == ownDepth) {
				throw SelfDeadlockException.ofSuspendedTransaction(key);
			}
		}
	}

	/**
	 * Returns this thread's transactions that have ended, but still run their callbacks.
	 */
	List<RunningTransaction> finished() {
		List<RunningTransaction> all = running();
		return all.isEmpty() ? all : all.stream().filter(RunningTransaction::isFinished).toList();
	}

	/**
	 * An exclusive lease is kept from the start, since its user can close it at any time.
	 * A reader that is closed is not kept, so that it can go on to take the write lock.
	 */
	@Override
	public void bound(ThreadBinding binding) {
		if (binding.lease().options().policy().mode().isExclusive() && ownTransactionOf(binding) == null) {
			keep(binding);
		}
	}

	@Override
	public void workEnded(ThreadBinding binding) {
		RunningTransaction keeper = keep(binding);
		if (keeper != null) {
			keeper.releaseAfterCallbacks();
		}
	}

	/**
	 * Keeps the lease until every transaction that its work could join completes.
	 * @return the outermost of those, or null
	 */
	private @Nullable RunningTransaction keep(ThreadBinding binding) {
		if (!binding.lease().options().holdUntilCommit()) {
			return null;
		}
		List<RunningTransaction> all = running();
		if (TransactionSynchronizationManager.isActualTransactionActive()
				&& TransactionSynchronizationManager.isSynchronizationActive()
				&& (all.isEmpty() || all.get(all.size() - 1).isSuspended())) {
			// No listener has reported this transaction, so its manager is not a bean.
			begin(null, null);
			all = running();
		}
		if (all.isEmpty()) {
			return null;
		}
		List<RunningTransaction> joinable = joinable(all, ownManagerOf(binding));
		joinable.forEach((transaction) -> transaction.mayWriteUnder(binding.lease().holds()));
		RunningTransaction outermost = joinable.stream().filter(RunningTransaction::canKeep).findFirst().orElse(null);
		if (outermost != null) {
			outermost.keep(binding);
		}
		return outermost;
	}

	private static @Nullable String ownTransactionOf(ThreadBinding binding) {
		return binding.lease().options().ownTransaction();
	}

	private @Nullable Object ownManagerOf(ThreadBinding binding) {
		return (ownTransactionOf(binding) != null) ? this.ownManagers.remove(binding) : null;
	}

	/**
	 * Returns the transactions that work can join: the innermost of each manager,
	 * outermost first.
	 * @param ownManager a manager on which the work has its own transaction, and so joins
	 * none
	 */
	private static List<RunningTransaction> joinable(List<RunningTransaction> all, @Nullable Object ownManager) {
		Set<@Nullable Object> seenManagers = new HashSet<>();
		if (ownManager != null) {
			seenManagers.add(ownManager);
		}
		if (!TransactionSynchronizationManager.isActualTransactionActive()) {
			// The innermost transaction is suspended, as under NOT_SUPPORTED.
			seenManagers.add(all.get(all.size() - 1).manager);
		}
		List<RunningTransaction> joinable = new ArrayList<>(1);
		for (int i = all.size() - 1; i >= 0; i--) {
			if (seenManagers.add(all.get(i).manager)) {
				joinable.add(0, all.get(i));
			}
		}
		return joinable;
	}

	private List<RunningTransaction> running() {
		// A manager can fail in a way that it reports to no listener.
		forget((it) -> it.execution != null && it.execution.isCompleted());
		return Objects.requireNonNullElse(this.running.get(), List.of());
	}

	private void begin(@Nullable Object manager, @Nullable TransactionExecution execution) {
		List<RunningTransaction> all = new ArrayList<>(running());
		// A transaction with a listener is forgotten by that listener, after the last of
		// its callbacks, because those may take locks.
		all.add(new RunningTransaction(this.scope, manager, execution,
				(ended) -> forget((it) -> it == ended && it.execution == null)));
		this.running.set(all);
	}

	private void forget(Predicate<RunningTransaction> which) {
		List<RunningTransaction> all = this.running.get();
		if (all != null && all.removeIf(which) && all.isEmpty()) {
			this.running.remove();
		}
	}

	private final class Listener implements TransactionExecutionListener {

		private final Object manager;

		Listener(Object manager) {
			this.manager = manager;
		}

		@Override
		public void beforeBegin(TransactionExecution transaction) {
			methodThatBegins(transaction).map(ThreadBinding::lease)
				.filter((lease) -> lease.options().freshReads())
				.ifPresent((lease) -> running().stream()
					.filter((outer) -> outer.manager == this.manager)
					.forEach((suspended) -> refuseKeysOf(suspended, lease.keys(), 1)));
		}

		/** Finds the locked REQUIRES_NEW method whose own transaction this is. */
		private Optional<ThreadBinding> methodThatBegins(TransactionExecution transaction) {
			return TransactionHook.this.scope.innermostAtWork()
				.filter((binding) -> transaction.getTransactionName().equals(ownTransactionOf(binding)));
		}

		@Override
		public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
			List<RunningTransaction> outer = running();
			if (failure == null && transaction.isNested() && !outer.isEmpty()) {
				outer.get(outer.size() - 1).nest(transaction);
			}
			if (failure != null || !transaction.isNewTransaction()) {
				return;
			}
			methodThatBegins(transaction)
				.ifPresent((binding) -> TransactionHook.this.ownManagers.put(binding, this.manager));
			begin(this.manager, transaction);
		}

		@Override
		public void beforeCommit(TransactionExecution transaction) {
			RunningTransaction.ensureNotLost(TransactionHook.this.scope.bindings(),
					transaction.isNewTransaction() && !transaction.isReadOnly());
		}

		/**
		 * Later losses are only logged: an exception would make the caller repeat
		 * committed work.
		 */
		@Override
		public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
			forget((it) -> it.execution == transaction);
			if (failure == null && transaction.isNewTransaction() && !transaction.isReadOnly()) {
				TransactionHook.this.scope.bindings().forEach((binding) -> binding.lease().onlyLogLoss());
			}
		}

		@Override
		public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
			forget((it) -> it.execution == transaction);
		}

	}

}
