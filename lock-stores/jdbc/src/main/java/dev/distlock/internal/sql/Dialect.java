package dev.distlock.internal.sql;

import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.stream.Stream;

import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Misconfiguration;

/** The statements that differ between databases. Times are in microseconds since 1970. */
public enum Dialect {

	POSTGRESQL("CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000000 AS BIGINT)",
			"INSERT INTO %s ON CONFLICT DO NOTHING", """
					INSERT INTO distlock_fence AS fence (id, last_token) VALUES (1, GREATEST({now}, ?))
					ON CONFLICT (id) DO UPDATE SET last_token = GREATEST(fence.last_token + 1, EXCLUDED.last_token)
					RETURNING last_token""", """
					INSERT INTO distlock_guard (lock_key, mark, hold_id, application) VALUES (?, ?, ?, ?)
					ON CONFLICT (lock_key) DO UPDATE
					SET mark = EXCLUDED.mark, hold_id = EXCLUDED.hold_id, application = EXCLUDED.application"""),

	MYSQL("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))", "INSERT IGNORE INTO %s", """
			INSERT INTO distlock_fence (id, last_token) VALUES (1, LAST_INSERT_ID(GREATEST({now}, ?)))
			ON DUPLICATE KEY UPDATE last_token = LAST_INSERT_ID(GREATEST(last_token + 1, VALUES(last_token)))""",
			"""
					INSERT INTO distlock_guard (lock_key, mark, hold_id, application) VALUES (?, ?, ?, ?)
					ON DUPLICATE KEY UPDATE mark = VALUES(mark), hold_id = VALUES(hold_id), application = VALUES(application)"""),

	MARIADB(MYSQL.now, MYSQL.insert, MYSQL.fence, MYSQL.claim),

	/** H2's DATEDIFF ignores offsets, so the time is converted to UTC first. */
	H2("DATEDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', CURRENT_TIMESTAMP(6) AT TIME ZONE 'UTC')",
			"INSERT INTO %s",
			"""
					SELECT last_token FROM FINAL TABLE (
					MERGE INTO distlock_fence USING (VALUES GREATEST({now}, CAST(? AS BIGINT))) AS asked (token) ON id = 1
					WHEN MATCHED THEN UPDATE SET last_token = GREATEST(last_token + 1, token)
					WHEN NOT MATCHED THEN INSERT (id, last_token) VALUES (1, token))""",
			"MERGE INTO distlock_guard (lock_key, mark, hold_id, application) KEY (lock_key) VALUES (?, ?, ?, ?)");

	private final String now;

	private final String insert;

	private final String fence;

	private final String claim;

	Dialect(String now, String insert, String fence, String claim) {
		this.now = now;
		this.insert = insert;
		this.fence = fence;
		this.claim = claim;
	}

	/**
	 * Recognizes the database, or refuses it.
	 * @param setting the setting that needs the database, for the error message
	 */
	static Dialect of(DatabaseMetaData database, String setting) throws SQLException {
		// Connector/J calls every server MySQL.
		String product = database.getDatabaseProductVersion().contains("MariaDB") ? "MariaDB"
				: database.getDatabaseProductName();
		return Stream.of(values())
			.filter((dialect) -> dialect.name().equalsIgnoreCase(product))
			.findFirst()
			.orElseThrow(() -> new Misconfiguration(setting + " does not support the database " + LogText.of(product)
					+ ". Give distlock a DataSource for PostgreSQL, MySQL, MariaDB or H2, or remove that setting",
					null));
	}

	/** Whether it is MySQL or MariaDB, which take the same statements. */
	public boolean isMySql() {
		return this == MYSQL || this == MARIADB;
	}

	String now() {
		return this.now;
	}

	String quote(String name) {
		String quote = isMySql() ? "`" : "\"";
		return quote + name.replace(quote, quote + quote) + quote;
	}

	/** Returns an insert that leaves an existing row alone, if need be by failing. */
	String insertIfAbsent(String tableAndValues) {
		return this.insert.replace("%s", tableAndValues);
	}

	/**
	 * Returns the statement that issues a fencing token, given the least one. It is a
	 * query, except that MySQL leaves the token in {@code LAST_INSERT_ID()}.
	 */
	public String fence() {
		return this.fence;
	}

	/**
	 * Returns the statement that inserts or replaces a guard's row, given its columns.
	 */
	public String claim() {
		return this.claim;
	}

	/** Whether the statement had no effect because another one changed its row. */
	public boolean isConflict(SQLException failure) {
		String state = String.valueOf(failure.getSQLState());
		// 1020 is MariaDB's error under innodb_snapshot_isolation.
		return state.startsWith("40") || isDuplicate(failure) || (this == MARIADB && failure.getErrorCode() == 1020);
	}

	boolean isDuplicate(SQLException failure) {
		return "23505".equals(failure.getSQLState());
	}

	/** Whether the statement gave up waiting, by its own time limit or the server's. */
	boolean isTimeOut(SQLException failure) {
		return switch (this) {
			case POSTGRESQL -> "57014".equals(failure.getSQLState()) || "55P03".equals(failure.getSQLState());
			case MYSQL, MARIADB -> failure instanceof SQLTimeoutException || failure.getErrorCode() == 1969
					|| failure.getErrorCode() == 1205;
			case H2 -> failure instanceof SQLTimeoutException;
		};
	}

}
