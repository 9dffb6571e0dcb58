package dev.distlock.internal.sql;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

/**
 * Works out the schema in which a pool's connections start. A connection's present schema
 * cannot tell: a tenant may have changed it, and instances would then lock apart.
 *
 * @param url as the driver gives it
 * @param user null where the default schema does not depend on it
 */
record DefaultSchema(String url, @Nullable String user, Pool.Settings pool) {

	private static final Pattern MYSQL_URL = Pattern.compile("//[^?]*/([^/?()]+)(?:\\?|$)");

	/** Finds a choice of schema in an H2 URL, or in a statement for H2 or MySQL. */
	private static final Pattern SWITCH = Pattern
		.compile("(?i)(?:;SCHEMA=|\\bSET\\s+SCHEMA\\s+|(?:^|;)\\s*USE\\s+)(\\w+|\"[^\"]+\"|`[^`]+`)");

	/**
	 * Finds the statements of the pool's init SQL that choose a PostgreSQL schema. Only
	 * those are run again, since others may fail a second time, or commit.
	 */
	private static final Pattern SETS_PATH = Pattern
		.compile("(?i)search_path|\\bSET\\s+(SESSION\\s+)?(SCHEMA|ROLE)\\b");

	/** Returns the schema as it is written in SQL, or nothing if the pool has none. */
	Optional<String> find(String table, Sql sql) throws SQLException {
		Dialect dialect = sql.dialect();
		return switch (dialect) {
			case POSTGRESQL -> searchPath(table, sql);
			case MARIADB,
					MYSQL ->
				lastMatch(SWITCH, this.pool.initSql()).or(() -> Optional.ofNullable(this.pool.catalog())
					.or(() -> databaseIn(this.url))
					// For several servers, Connector/J makes up a URL that names no
					// database.
					.or(() -> databaseIn(Objects.requireNonNullElse(this.pool.url(), "")))
					.map(dialect::quote));
			case H2 -> lastMatch(SWITCH, this.pool.initSql())
				.or(() -> Optional.ofNullable(this.pool.schema()).map(dialect::quote))
				.or(() -> lastMatch(SWITCH, this.pool.url()))
				.or(() -> Optional.of("PUBLIC"));
		};
	}

	/** Only Connector/J decodes percent signs in the database's name. */
	private static Optional<String> databaseIn(String url) {
		return lastMatch(MYSQL_URL, url)
			.map((name) -> url.startsWith("jdbc:mysql") ? URLDecoder.decode(name, StandardCharsets.UTF_8) : name);
	}

	private static Optional<String> lastMatch(Pattern pattern, @Nullable String text) {
		return pattern.matcher(Objects.requireNonNullElse(text, ""))
			.results()
			.map((match) -> match.group(1))
			.reduce((earlier, later) -> later);
	}

	/**
	 * Sets the session up as a new one is, in a transaction that is then undone. The
	 * answer is the schema on its path that has the table, or else the first one.
	 */
	private Optional<String> searchPath(String table, Sql sql) throws SQLException {
		try (Statement statement = sql.connection().createStatement()) {
			try {
				statement.execute("BEGIN; RESET ROLE; RESET search_path");
				if (this.pool.schema() != null) {
					sql.query("SELECT set_config('search_path', quote_ident(?), true)", (row) -> true,
							this.pool.schema());
				}
				for (String line : Objects.requireNonNullElse(this.pool.initSql(), "").split(";", -1)) {
					if (SETS_PATH.matcher(line).find()) {
						statement.execute(line);
					}
				}
				return sql
					.query("""
							SELECT COALESCE((SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass(?)),
							quote_ident(current_schema()))""",
							(row) -> Optional.ofNullable(row.getString(1)), table)
					.get(0);
			}
			finally {
				statement.execute("ROLLBACK");
			}
		}
	}

}
