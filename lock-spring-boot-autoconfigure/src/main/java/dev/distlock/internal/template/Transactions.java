package dev.distlock.internal.template;

import java.util.ArrayList;
import java.util.List;

import org.jspecify.annotations.Nullable;

import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Ties a thread's scoped leases to its transactions. */
public final class Transactions implements TransactionExecutionListener {

	private final ThreadScope scope;

	private Transactions(ThreadScope scope) {
		this.scope = scope;
	}

	/** Has the manager check this scope's leases before every commit. */
	public static void guard(ConfigurableTransactionManager manager, ThreadScope scope) {
		// A copy: the collection that it was given may be immutable, or shared.
		List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
		listeners.add(new Transactions(scope));
		manager.setTransactionExecutionListeners(listeners);
	}

	/**
	 * Keeps the lease until the running transaction completes; false if there is none.
	 */
	static boolean keep(Scoped entry) {
		if (!TransactionSynchronizationManager.isActualTransactionActive()
				|| !TransactionSynchronizationManager.isSynchronizationActive()) {
			return false;
		}
		TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
			/** For a manager that is not a bean, and so is not guarded. */
			@Override
			public void beforeCommit(boolean readOnly) {
				entry.lease.ensureNotLost();
			}

			@Override
			public void afterCompletion(int status) {
				entry.lease.onlyLogLoss();
				entry.release();
			}
		});
		return true;
	}

	@Override
	public void beforeCommit(TransactionExecution transaction) {
		this.scope.entries().forEach((entry) -> entry.lease.ensureNotLost());
	}

	/** An exception after this would make the caller repeat committed work. */
	@Override
	public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
		if (failure == null && transaction.isNewTransaction() && !transaction.isReadOnly()) {
			this.scope.entries().forEach((entry) -> entry.lease.onlyLogLoss());
		}
	}

}
