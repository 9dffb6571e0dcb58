package dev.distlock.internal.sql;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;

import javax.sql.DataSource;

import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ConcurrentReferenceHashMap;

/**
 * The tables of the store or of the guard, which are found and checked at their first use
 * in each database. Statements name the schema, so the connection's current schema does
 * not matter.
 */
public final class Schema {

	private static final String NAME_A_SCHEMA = "Name a schema in distributed-lock.jdbc.table-prefix, as in locks.distlock_";

	/** A routing {@code DataSource} leads to several databases. */
	private final Map<DefaultSchema, Database> databases = new ConcurrentReferenceHashMap<>();

	private final Part part;

	private final TablePrefix prefix;

	private final Initialization initialization;

	public Schema(Part part, TablePrefix prefix, Initialization initialization) {
		this.part = part;
		this.prefix = prefix;
		this.initialization = initialization;
	}

	/**
	 * Returns the way to run statements on the tables in the connection's database.
	 * @param connection must commit each statement
	 * @param source the pool that has lent the connection to this thread
	 * @throws Misconfiguration if the database is of another kind, or lacks a table
	 */
	public Sql on(Connection connection, DataSource source) throws SQLException {
		DatabaseMetaData about = connection.getMetaData();
		Dialect dialect = Dialect.of(about, this.part.setting);
		DefaultSchema defaults = new DefaultSchema(about.getURL(),
				(dialect == Dialect.POSTGRESQL) ? about.getUserName() : null, Pool.settingsOf(source));
		Database known = this.databases.get(defaults);
		if (known == null) {
			known = examine(new Sql(connection, new Database(dialect, this.prefix.name(), 0, true)), defaults);
			this.databases.put(defaults, known);
		}
		return new Sql(connection, known);
	}

	/** Makes the next use examine the database again. */
	public void forget() {
		this.databases.clear();
	}

	private Database examine(Sql unqualified, DefaultSchema defaults) throws SQLException {
		Dialect dialect = unqualified.dialect();
		String named = this.prefix.schema();
		String schema = (named != null) ? named.replace('"', dialect.isMySql() ? '`' : '"')
				: defaults.find(this.prefix.name() + this.part.firstTable, unqualified)
					.orElseThrow(() -> refusal("its DataSource has no default schema. " + NAME_A_SCHEMA, null));
		String tables = schema + "." + this.prefix.name();
		Sql sql = new Sql(unqualified.connection(), new Database(dialect, tables, 0, true));
		// The unqualified names come first. Otherwise, tables that another instance
		// creates between the two tries would seem to be in another schema.
		boolean seenByConnection = named == null && tryTables(unqualified) == null;
		SQLException missing = tryTables(sql);
		if (missing != null && seenByConnection) {
			throw refusal(
					"they are in the schema that a connection was switched to, and not in the pool's default one, "
							+ schema + ". " + NAME_A_SCHEMA,
					missing);
		}
		if (missing != null) {
			create(sql, schema, missing);
		}
		return new Database(dialect, tables, (dialect == Dialect.H2 && this.part == Part.STORE) ? clockOffset(sql) : 0,
				sql.isBehindPooler());
	}

	private void create(Sql sql, String schema, SQLException missing) throws SQLException {
		String file = ("dev/distlock/schema/" + this.part + "-" + sql.dialect() + ".sql").toLowerCase(Locale.ROOT);
		String script = read(file);
		String advice = ", or set distributed-lock.jdbc.initialize-schema=always";
		if (this.initialization == Initialization.ALWAYS || (this.initialization == Initialization.EMBEDDED
				&& sql.connection().getMetaData().getURL().startsWith("jdbc:h2:mem:"))) {
			advice = " as a user who may, once the schema exists";
			for (String statement : script.split(";\\s*", 0)) {
				try {
					sql.update(statement);
				}
				catch (SQLException ex) {
					// Another instance may be creating the table at this moment.
					missing = ex;
				}
			}
			if (tryTables(sql) == null) {
				return;
			}
		}
		throw refusal(missing.getMessage() + "\n\n" + script.replace(TablePrefix.DEFAULT, this.prefix.name())
				+ "\nThat is from classpath:" + file + ". Run it in the schema " + schema + advice, missing);
	}

	private Misconfiguration refusal(String reason, @Nullable SQLException cause) {
		return new Misconfiguration(this.part.setting + " cannot use its tables: " + reason, cause);
	}

	/**
	 * On H2, stored times are local ones. The first session records its zone's offset,
	 * and all other sessions use that offset, whatever their own zone is and whenever
	 * summer time begins.
	 */
	private static long clockOffset(Sql sql) throws SQLException {
		sql.insertIfAbsent("""
				distlock_report (topic, author, report, written_at, expires_at)
				SELECT ?1, ?1, ?1, DATEDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', LOCALTIMESTAMP(6)) - {now}, ?2
				WHERE NOT EXISTS (SELECT 1 FROM distlock_report WHERE topic = ?1)""", Sql.bytes("clock"),
				Long.MAX_VALUE);
		return sql
			.query("SELECT written_at FROM distlock_report WHERE topic = ?", (row) -> row.getLong(1),
					Sql.bytes("clock"))
			.get(0);
	}

	/** Returns the database's complaint, if it has one about the tables. */
	private @Nullable SQLException tryTables(Sql sql) throws SQLException {
		try {
			sql.query("SELECT " + this.part.columns + " WHERE 1 = 0", (row) -> true);
			return null;
		}
		catch (SQLException ex) {
			if (!isRefusal(ex)) {
				throw ex;
			}
			return ex;
		}
	}

	/** Whether a table, a column, a right or, on H2, a schema is missing. */
	public static boolean isRefusal(SQLException failure) {
		return String.valueOf(failure.getSQLState()).matches("42.*|90079");
	}

	private static String read(String file) {
		try {
			return new ClassPathResource(file, Schema.class.getClassLoader())
				.getContentAsString(StandardCharsets.UTF_8);
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	/** Whose tables are meant. */
	public enum Part {

		STORE("distributed-lock.store=jdbc", "lock",
				"lock_key, entries, taken_at, l.expires_at, id, last_token, topic, author, report, written_at, r.expires_at FROM distlock_lock l, distlock_fence, distlock_report r"),

		GUARD("distributed-lock.guard-commit", "guard", "lock_key, mark, hold_id, application FROM distlock_guard");

		private final String setting;

		private final String firstTable;

		private final String columns;

		Part(String setting, String firstTable, String columns) {
			this.setting = setting;
			this.firstTable = firstTable;
			this.columns = columns;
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
