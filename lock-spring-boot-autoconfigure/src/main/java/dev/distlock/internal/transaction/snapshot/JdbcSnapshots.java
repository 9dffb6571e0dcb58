package dev.distlock.internal.transaction.snapshot;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlan;

import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Looks at each connection that a JDBC or JPA transaction has bound to the thread. */
public final class JdbcSnapshots implements LeaseHook {

	private final ThreadScope scope;

	public JdbcSnapshots(ThreadScope scope) {
		this.scope = scope;
	}

	@Override
	public void admit(LockPlan plan) {
		for (Object bound : TransactionSynchronizationManager.getResourceMap().values()) {
			if (bound instanceof ConnectionHolder holder && holder.getConnectionHandle() != null
					&& OldSnapshot.wouldMatter(plan, this.scope)) {
				try {
					check(holder.getConnection(), plan.keys());
				}
				catch (SQLException ex) {
					throw new UncategorizedSQLException("Reading the isolation level before a lock", null, ex);
				}
			}
		}
	}

	private static void check(Connection connection, List<String> keys) throws SQLException {
		if (isNotFetchedYet(connection) || connection.getAutoCommit()) {
			return;
		}
		Driver driver = Driver.of(connection);
		if (driver == null) {
			if (connection.getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED) {
				throw OldSnapshot.refusal(keys, "whose driver does not say whether it has run a statement");
			}
		}
		// In this order, because asking for the isolation level can cost a round trip.
		else if (driver.hasBegun(connection) && driver.readsSnapshots(connection.getTransactionIsolation())) {
			throw OldSnapshot.refusal(keys, OldSnapshot.HAS_RUN);
		}
	}

	/**
	 * Only {@code toString} shows that a {@code LazyConnectionDataSourceProxy} has no
	 * real connection yet. Unwrapping would fetch one, before the work has chosen its
	 * database.
	 */
	private static boolean isNotFetchedYet(Connection connection) {
		return connection instanceof ConnectionProxy && connection.toString().startsWith("Lazy Connection proxy");
	}

}
