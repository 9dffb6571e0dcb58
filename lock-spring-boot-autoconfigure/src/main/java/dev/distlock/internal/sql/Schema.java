package dev.distlock.internal.sql;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Objects;

import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

/** The tables of the store or of the guard, which are checked at their first use. */
public final class Schema {

	private final String part;

	private final String probe;

	private final Initialization initialization;

	private volatile @Nullable Dialect dialect;

	private Schema(String part, String probe, Initialization initialization) {
		this.part = part;
		this.probe = probe;
		this.initialization = initialization;
	}

	public static Schema ofStore(Initialization initialization) {
		return new Schema("store",
				"lock_key, entries, taken_at, distlock_lock.expires_at, id, last_token, topic, author, report, written_at, distlock_report.expires_at FROM distlock_lock, distlock_fence, distlock_report",
				initialization);
	}

	public static Schema ofGuard(Initialization initialization) {
		return new Schema("guard", "lock_key, mark, hold_id, application FROM distlock_guard", initialization);
	}

	/**
	 * Until one call has succeeded, the connection must commit each statement.
	 * @throws Misconfiguration if the database is of another kind, or lacks a table
	 */
	public Sql on(Connection connection) throws SQLException {
		Dialect known = this.dialect;
		if (known == null) {
			known = Dialect.of(connection.getMetaData().getDatabaseProductName());
			ensureTables(new Sql(connection, known));
			this.dialect = known;
		}
		return new Sql(connection, known);
	}

	private void ensureTables(Sql sql) throws SQLException {
		SQLException missing = probe(sql);
		if (missing == null) {
			return;
		}
		String file = "dev/distlock/schema/" + this.part + "-" + sql.dialect().name().toLowerCase(Locale.ROOT) + ".sql";
		String script = read(file);
		String otherwise = ", or set distributed-lock.jdbc.initialize-schema=always";
		if (this.initialization == Initialization.ALWAYS || (this.initialization == Initialization.EMBEDDED
				&& sql.connection().getMetaData().getURL().startsWith("jdbc:h2:mem:"))) {
			otherwise = " as a user who may";
			for (String statement : script.split(";\\s*", 0)) {
				try {
					sql.update(statement);
				}
				catch (SQLException ex) {
					// Another instance may be creating it at this moment.
					missing = ex;
				}
			}
			if (probe(sql) == null) {
				return;
			}
		}
		throw new Misconfiguration("The " + this.part + " of distributed-lock cannot use its tables: "
				+ missing.getMessage() + "\n\n" + script + "\nThat is classpath:" + file + ". Run it" + otherwise,
				missing);
	}

	/** Returns the database's complaint, if it has one about the tables. */
	private @Nullable SQLException probe(Sql sql) throws SQLException {
		try {
			sql.query("SELECT " + this.probe + " WHERE 1 = 0", (row) -> true);
			return null;
		}
		catch (SQLException ex) {
			if (!isRefusal(ex)) {
				throw ex;
			}
			return ex;
		}
	}

	/** Whether a table, a column or a right is missing. */
	public static boolean isRefusal(SQLException failure) {
		return String.valueOf(failure.getSQLState()).startsWith("42");
	}

	private static String read(String file) {
		try (InputStream script = Objects.requireNonNull(Schema.class.getResourceAsStream("/" + file))) {
			return new String(script.readAllBytes(), StandardCharsets.UTF_8);
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	/** When missing tables are created. */
	public enum Initialization {

		/** In an in-memory H2 database. */
		EMBEDDED,

		/** In any database. */
		ALWAYS,

		/** In none. */
		NEVER

	}

}
