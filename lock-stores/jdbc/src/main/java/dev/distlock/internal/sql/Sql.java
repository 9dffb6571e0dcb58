package dev.distlock.internal.sql;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

import dev.distlock.internal.support.Misconfiguration;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;

import org.springframework.util.ClassUtils;

/** Runs statements on one connection. Every value is bound as a parameter. */
public record Sql(Connection connection, Database database) {

	private static final boolean HAS_PGJDBC = ClassUtils.isPresent("org.postgresql.PGStatement",
			Sql.class.getClassLoader());

	public Dialect dialect() {
		return this.database.dialect();
	}

	/**
	 * Whether a pooler such as PgBouncer is in between. The server's process is then not
	 * the one that the driver was told of when it logged in.
	 */
	boolean isBehindPooler() throws SQLException {
		return HAS_PGJDBC && this.connection.isWrapperFor(PGConnection.class)
				&& !query("SELECT pg_backend_pid()", (row) -> row.getInt(1))
					.contains(this.connection.unwrap(PGConnection.class).getBackendPID());
	}

	/** Whether {@code LISTEN} and {@code NOTIFY} work on it. */
	public boolean hasNotifications() {
		return dialect() == Dialect.POSTGRESQL && HAS_PGJDBC && !this.database.sharesSessions();
	}

	/** Returns the number of changed rows. */
	public int update(String sql, Object... values) throws SQLException {
		try (PreparedStatement statement = prepare(sql, values)) {
			return statement.executeUpdate();
		}
	}

	/** Returns false, and changes nothing, if a row has that primary key already. */
	public boolean insertIfAbsent(String tableAndValues, Object... values) throws SQLException {
		try {
			return update(dialect().insertIfAbsent(tableAndValues), values) > 0;
		}
		catch (SQLException ex) {
			if (!dialect().isDuplicate(ex)) {
				throw ex;
			}
			return false;
		}
	}

	/**
	 * Returns false after a conflict, or after about a second's wait for a locked row.
	 * The connection must commit each statement. True does not mean that a standby has
	 * the write: PostgreSQL reports success if the time limit ends its wait for one.
	 */
	public boolean tryUpdate(String sql, Object... values) throws SQLException {
		// A SERIALIZABLE write would conflict with every transaction that has read a
		// neighbouring row. This setting lasts until the end of the statement after it.
		String isolation = (dialect() == Dialect.POSTGRESQL) ? "SET transaction_isolation = 'read committed'; " : "";
		try (PreparedStatement statement = prepare(isolation + sql, values)) {
			int usual = statement.getQueryTimeout();
			statement.setQueryTimeout(1);
			try {
				statement.executeUpdate();
				return true;
			}
			catch (SQLException ex) {
				if (!dialect().isTimeOut(ex) && !dialect().isConflict(ex)) {
					throw ex;
				}
				return false;
			}
			finally {
				// H2 keeps a statement's time limit for the whole connection.
				if (dialect() == Dialect.H2) {
					statement.setQueryTimeout(usual);
				}
			}
		}
	}

	public <T> List<T> query(String sql, Reader<T> reader, Object... values) throws SQLException {
		try (PreparedStatement statement = prepare(sql, values); ResultSet rows = statement.executeQuery()) {
			List<T> read = new ArrayList<>(1);
			while (rows.next()) {
				read.add(reader.read(rows));
			}
			return read;
		}
	}

	private PreparedStatement prepare(String sql, Object... values) throws SQLException {
		PreparedStatement statement = this.connection.prepareStatement(this.database.expand(sql));
		if (this.database.sharesSessions() && HAS_PGJDBC && statement.isWrapperFor(PGStatement.class)) {
			statement.unwrap(PGStatement.class).setPrepareThreshold(0);
		}
		for (int i = 0; i < values.length; i++) {
			statement.setObject(i + 1, values[i]);
		}
		return statement;
	}

	/** Text is stored as bytes, so that no collation or character set applies. */
	public static byte[] bytes(String text) {
		return text.getBytes(StandardCharsets.UTF_8);
	}

	/** Reads a column that {@link #bytes} has written. */
	public static String text(ResultSet row, String column) throws SQLException {
		return new String(row.getBytes(column), StandardCharsets.UTF_8);
	}

	/** Returns the key prefix, or refuses one that leaves no room for the longest key. */
	public static String checkedPrefix(String prefix) {
		if (bytes(prefix).length > 256) {
			throw new Misconfiguration(
					"distributed-lock.key-prefix has more than the 256 bytes that the tables allow. Shorten it", null);
		}
		return prefix;
	}

	/** Turns the current row into a value. */
	@FunctionalInterface
	public interface Reader<T> {

		T read(ResultSet row) throws SQLException;

	}

	/** Something to do on a connection. */
	@FunctionalInterface
	public interface Task<T> {

		T run(Sql sql) throws SQLException;

	}

}
