package dev.distlock.internal.transaction;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Predicate;

import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.lease.ThreadBinding;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.Option;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Ties a thread's scoped leases to its transactions: a lease is kept until they complete,
 * and a lost one stops a commit.
 */
public final class TransactionHook extends ManagerListening implements LeaseHook {

	private final ThreadScope scope;

	/** Outermost first. Spring itself shows only the innermost. */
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
	 * Keeps the lease until every transaction that its work could have joined completes;
	 * false if there is none.
	 */
	@Override
	public boolean keep(ThreadBinding binding) {
		if (!binding.lease().options().get(Option.HOLD_UNTIL_COMMIT)) {
			return false;
		}
		List<RunningTransaction> all = running();
		boolean active = TransactionSynchronizationManager.isActualTransactionActive();
		if (active && TransactionSynchronizationManager.isSynchronizationActive()
				&& (all.isEmpty() || all.get(all.size() - 1).isSuspended())) {
			begin(null, null);
			all = running();
		}
		RunningTransaction outermost = all.isEmpty() ? null : outermostJoinable(all, active, ownManagerOf(binding));
		return outermost != null && outermost.keep(binding);
	}

	private static @Nullable String ownTransactionOf(ThreadBinding binding) {
		return binding.lease().options().find(Option.OWN_TRANSACTION);
	}

	private @Nullable Object ownManagerOf(ThreadBinding binding) {
		return (ownTransactionOf(binding) != null) ? this.ownManagers.remove(binding) : null;
	}

	/** Of each manager, only the innermost transaction can be joined. */
	private static @Nullable RunningTransaction outermostJoinable(List<RunningTransaction> all, boolean active,
			@Nullable Object ownManager) {
		Set<@Nullable Object> passed = new HashSet<>();
		if (ownManager != null) {
			passed.add(ownManager);
		}
		if (!active) {
			// As under NOT_SUPPORTED.
			passed.add(all.get(all.size() - 1).manager);
		}
		RunningTransaction outermost = null;
		for (int i = all.size() - 1; i >= 0; i--) {
			if (passed.add(all.get(i).manager) && all.get(i).canKeep()) {
				outermost = all.get(i);
			}
		}
		return outermost;
	}

	private List<RunningTransaction> running() {
		// A manager can fail in a way that it reports to no listener.
		forget((it) -> it.execution != null && it.execution.isCompleted());
		return Objects.requireNonNullElse(this.running.get(), List.of());
	}

	private void begin(@Nullable Object manager, @Nullable TransactionExecution execution) {
		List<RunningTransaction> all = new ArrayList<>(running());
		// A guarded one stays for the rest of its callbacks, which may take locks.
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
		public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
			if (failure != null || !transaction.isNewTransaction()) {
				return;
			}
			TransactionHook.this.scope.innermostAtWork()
				.filter((binding) -> transaction.getTransactionName().equals(ownTransactionOf(binding)))
				.ifPresent((binding) -> TransactionHook.this.ownManagers.put(binding, this.manager));
			begin(this.manager, transaction);
		}

		@Override
		public void beforeCommit(TransactionExecution transaction) {
			TransactionHook.this.scope.bindings().forEach((binding) -> binding.lease().ensureNotLost());
		}

		/** An exception after this would make the caller repeat committed work. */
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
