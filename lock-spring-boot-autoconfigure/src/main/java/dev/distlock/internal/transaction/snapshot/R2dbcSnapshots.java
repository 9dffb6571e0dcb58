package dev.distlock.internal.transaction.snapshot;

import java.util.List;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.IsolationLevel;

import org.springframework.r2dbc.connection.ConnectionHolder;
import org.springframework.transaction.reactive.TransactionContext;

/** Looks at each connection of a reactive transaction. Loaded only with Spring R2DBC. */
public final class R2dbcSnapshots {

	private R2dbcSnapshots() {
	}

	public static void check(TransactionContext transaction, List<String> keys) {
		for (Object bound : transaction.getResources().values().toArray()) {
			// Each statement asks the holder for its connection, which marks it as open.
			if (bound instanceof ConnectionHolder holder && holder.isOpen() && readsSnapshots(holder.getConnection())) {
				throw OldSnapshot.refusal(keys, OldSnapshot.HAS_RUN);
			}
		}
	}

	/**
	 * Under SERIALIZABLE, MySQL and MariaDB lock each row, and so read its latest state.
	 */
	private static boolean readsSnapshots(Connection connection) {
		IsolationLevel isolation = connection.getTransactionIsolationLevel();
		return IsolationLevel.REPEATABLE_READ.equals(isolation) || (IsolationLevel.SERIALIZABLE.equals(isolation)
				&& connection.getMetadata().getDatabaseProductName().contains("PostgreSQL"));
	}

}
