package dev.distlock.internal.transaction.guard;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;

import javax.sql.DataSource;

import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.util.Assert;

/** The one database whose commits are guarded, and this thread's connections to it. */
final class GuardedDatabase {

	private final DataSource source;

	private final Schema schema;

	private final Orm orm;

	GuardedDatabase(GuardSettings settings) {
		this.source = unwrap(settings.source());
		this.schema = settings.schema();
		this.orm = settings.orm();
		if (settings.managers().stream().noneMatch(this::isManagedBy)) {
			throw new Misconfiguration(
					"guard-commit would check nothing: no JDBC or JPA transaction manager bean uses its DataSource, and it cannot see a reactive or JTA transaction. Declare one, or mark another DataSource with @GuardedDataSource",
					null);
		}
	}

	/** Transaction managers bind their connection to the proxy's target. */
	private static DataSource unwrap(DataSource source) {
		return (source instanceof TransactionAwareDataSourceProxy proxy)
				? Objects.requireNonNull(proxy.getTargetDataSource()) : source;
	}

	boolean isManagedBy(Object manager) {
		return isGuarded((manager instanceof DataSourceTransactionManager jdbc) ? jdbc.getDataSource()
				: this.orm.dataSourceOf(manager));
	}

	private boolean isGuarded(@Nullable DataSource other) {
		return other != null && TransactionSynchronizationUtils.unwrapResourceIfNecessary(unwrap(other))
			.equals(TransactionSynchronizationUtils.unwrapResourceIfNecessary(this.source));
	}

	private @Nullable Connection boundConnection() {
		return (TransactionSynchronizationManager.getResource(this.source) instanceof ConnectionHolder holder
				&& holder.getConnectionHandle() != null) ? holder.getConnection() : null;
	}

	/** A manager that keeps no synchronization shows only in its connection. */
	boolean isInTransaction() throws SQLException {
		if (TransactionSynchronizationManager.isActualTransactionActive()) {
			return true;
		}
		Connection bound = boundConnection();
		return bound != null && !bound.getAutoCommit();
	}

	Connection transactionConnection() {
		Connection bound = boundConnection();
		Assert.state(bound != null, "guard-commit cannot reach this transaction's JDBC connection. "
				+ "Give the JpaTransactionManager the JpaDialect of its provider");
		return bound;
	}

	/**
	 * Runs statements that each commit at once. A thread that has a connection already
	 * uses that one. If all threads waited for a second connection, the pool would never
	 * have any.
	 */
	<T> T withAutoCommit(Sql.Task<T> task) throws SQLException {
		Connection bound = boundConnection();
		Connection kept = (bound != null) ? bound : this.orm.connectionKept(this::isGuarded);
		if (kept != null) {
			return withAutoCommit(kept, task);
		}
		try (Connection borrowed = this.source.getConnection()) {
			return withAutoCommit(borrowed, task);
		}
	}

	/** Switching to auto-commit also ends the connection's snapshot, if it has one. */
	private <T> T withAutoCommit(Connection connection, Sql.Task<T> task) throws SQLException {
		boolean usual = connection.getAutoCommit();
		connection.setAutoCommit(true);
		try {
			return task.run(this.schema.on(connection, this.source));
		}
		finally {
			connection.setAutoCommit(usual);
		}
	}

}
