package dev.distlock.internal.transaction;

import java.sql.SQLException;

import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.options.LockPlan;

import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Work in an after-commit callback still uses the finished transaction's connection. Its
 * writes commit only when Spring turns auto-commit back on, which is after the lock's
 * release. So a lock turns it on first.
 */
public final class FinishedConnections implements LeaseHook {

	private final TransactionHook transactions;

	private FinishedConnections(TransactionHook transactions) {
		this.transactions = transactions;
	}

	/**
	 * Typed as the interface, so that its caller can be loaded where there is no JDBC.
	 */
	public static LeaseHook create(TransactionHook transactions) {
		return new FinishedConnections(transactions);
	}

	@Override
	public void admit(LockPlan plan) {
		if (!plan.options().readsInCallersTransaction()) {
			return;
		}
		for (Object manager : this.transactions.managersThatHaveFinished()) {
			if (manager instanceof DataSourceTransactionManager jdbc && TransactionSynchronizationManager
				.getResource(jdbc.getResourceFactory()) instanceof ConnectionHolder holder) {
				try {
					holder.getConnection().setAutoCommit(true);
				}
				catch (SQLException ex) {
					throw new UncategorizedSQLException("Turning on auto-commit for a lock", null, ex);
				}
			}
		}
	}

}
