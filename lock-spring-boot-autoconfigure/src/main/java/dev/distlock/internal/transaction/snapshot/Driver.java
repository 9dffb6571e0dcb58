package dev.distlock.internal.transaction.snapshot;

import java.sql.Connection;
import java.sql.SQLException;

import com.mysql.cj.MysqlConnection;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.util.constants.ServerStatus;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

import org.springframework.util.ClassUtils;

/**
 * A JDBC driver that knows, with no round trip, whether a transaction has begun on the
 * server. That happens at its first statement.
 */
enum Driver {

	POSTGRESQL("org.postgresql.core.BaseConnection") {
		@Override
		boolean hasBegun(Connection connection) throws SQLException {
			return connection.unwrap(BaseConnection.class).getTransactionState() == TransactionState.OPEN;
		}
	},

	MYSQL("com.mysql.cj.MysqlConnection") {
		@Override
		boolean hasBegun(Connection connection) throws SQLException {
			return connection.unwrap(MysqlConnection.class).getSession().getServerSession().inTransactionOnServer();
		}
	},

	MARIADB("org.mariadb.jdbc.Connection") {
		@Override
		boolean hasBegun(Connection connection) throws SQLException {
			int status = connection.unwrap(org.mariadb.jdbc.Connection.class).getContext().getServerStatus();
			return (status & ServerStatus.IN_TRANSACTION) != 0;
		}
	};

	/** Null if the application does not have this driver. */
	private final @Nullable Class<?> connectionType;

	Driver(String connectionType) {
		ClassLoader loader = Driver.class.getClassLoader();
		this.connectionType = ClassUtils.isPresent(connectionType, loader)
				? ClassUtils.resolveClassName(connectionType, loader) : null;
	}

	/** Returns null for any other driver. */
	static @Nullable Driver of(Connection connection) throws SQLException {
		for (Driver driver : values()) {
			if (driver.connectionType != null && connection.isWrapperFor(driver.connectionType)) {
				return driver;
			}
		}
		return null;
	}

	abstract boolean hasBegun(Connection connection) throws SQLException;

	/**
	 * Under SERIALIZABLE, MySQL and MariaDB lock each row, and so read its latest state.
	 */
	boolean readsSnapshots(int isolation) {
		return isolation == Connection.TRANSACTION_REPEATABLE_READ
				|| (isolation == Connection.TRANSACTION_SERIALIZABLE && this == POSTGRESQL);
	}

}
