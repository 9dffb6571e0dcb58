package dev.distlock.internal.store.jdbc;

import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.jdbc.Row.Version;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Replacement;
import dev.distlock.spi.LockStore.Versioned;
import org.jspecify.annotations.Nullable;

/**
 * The statements that cover many rows of the table of locks. Each write is one statement,
 * and not a transaction, whose row locks would last as long as this JVM was paused. None
 * is sent for a row that somebody keeps locked, since it would hold up all the others. A
 * time limit cannot do that: when one ends PostgreSQL's wait for a standby, the write
 * counts as done, and a failover loses it.
 */
final class ManyRows {

	/** The most rows that one step of the clean-up looks at. */
	private static final int PAGE = 500;

	private static final String READ_PAGE = "SELECT lock_key, expires_at - {now} AS time_left FROM distlock_lock WHERE lock_key >= ? ORDER BY lock_key {limit}";

	/** Not empty, which H2 in its Oracle mode would take for null. */
	private static final byte[] LOWEST_KEY = { 0 };

	private ManyRows() {
	}

	static Map<String, Versioned> read(Sql sql, Set<String> keys) throws SQLException {
		Map<String, Versioned> found = new HashMap<>();
		for (Row row : sql.query(Row.SELECT + keyIsOneOf(keys), Row::of, keys.stream().map(Sql::bytes).toArray())) {
			found.put(row.key(), row.record());
		}
		return found;
	}

	/** Returns the keys whose rows are known to be replaced. */
	static Set<String> replace(Sql sql, List<Replacement> wanted) throws SQLException {
		Set<String> keys = unlocked(sql, wanted.stream().map((row) -> Sql.bytes(row.key())).toList()).stream()
			.map((key) -> new String(key, StandardCharsets.UTF_8))
			.collect(Collectors.toSet());
		List<Replacement> rows = wanted.stream().filter((row) -> keys.contains(row.key())).toList();
		// The count does not say which row had changed.
		return (!rows.isEmpty() && update(sql, rows) == rows.size()) ? keys : Set.of();
	}

	private static int update(Sql sql, List<Replacement> rows) throws SQLException {
		List<Object> values = new ArrayList<>();
		String columns = String.join(", ", set("entries", (next) -> Sql.bytes(next.value()), rows, values),
				set("taken_at", Content::since, rows, values), set("expires_at", Content::expiresAt, rows, values));
		rows.forEach((row) -> values.add(Sql.bytes(row.key())));
		for (Replacement row : rows) {
			Version old = (Version) row.version();
			Collections.addAll(values, Sql.bytes(row.key()), Sql.bytes(old.entries()), old.expiresAt());
		}
		// Without the list of keys, H2 would read the whole table.
		String condition = keyIsOneOf(rows) + " AND (" + repeat(Row.UNCHANGED, " OR ", rows) + ")";
		return sql.update("UPDATE " + table(sql) + " SET " + columns + " WHERE " + condition, values.toArray());
	}

	/** Returns the clause that gives each row its own value, and adds its parameters. */
	private static String set(String column, Function<Content, Object> value, List<Replacement> rows,
			List<Object> values) {
		rows.forEach((row) -> Collections.addAll(values, Sql.bytes(row.key()), value.apply(row.next())));
		return column + " = CASE lock_key " + repeat("WHEN ? THEN ?", " ", rows) + " ELSE " + column + " END";
	}

	/**
	 * Cleans one page of the primary key. An index on the expiry would save the reading,
	 * but every renewal and hand-over would have to update it.
	 * @return the key at which the next page begins, in hex, unless this was the last
	 */
	static Optional<String> deleteExpired(Sql sql, @Nullable String from) throws SQLException {
		List<Map.Entry<byte[], Boolean>> page = sql.query(READ_PAGE,
				(row) -> Map.entry(row.getBytes("lock_key"), row.getLong("time_left") <= 0),
				(from != null) ? HexFormat.of().parseHex(from) : LOWEST_KEY, PAGE);
		List<byte[]> expired = unlocked(sql, page.stream().filter(Map.Entry::getValue).map(Map.Entry::getKey).toList());
		if (!expired.isEmpty()) {
			// MySQL takes an index hint only in this form.
			String delete = sql.dialect().isMySql() ? "DELETE distlock_lock FROM " : "DELETE FROM ";
			sql.update(delete + table(sql) + " WHERE expires_at <= {now} AND " + keyIsOneOf(expired),
					expired.toArray());
		}
		return (page.size() == PAGE) ? Optional.of(HexFormat.of().formatHex(page.get(PAGE - 1).getKey()))
				: Optional.empty();
	}

	/** Returns the keys whose rows nobody has locked at this moment. */
	private static List<byte[]> unlocked(Sql sql, List<byte[]> keys) throws SQLException {
		if (keys.isEmpty()) {
			return keys;
		}
		return sql.query(
				"SELECT lock_key FROM " + table(sql) + " WHERE " + keyIsOneOf(keys) + " FOR UPDATE SKIP LOCKED",
				(row) -> row.getBytes(1), keys.toArray());
	}

	/** MySQL would scan a small table, and lock every row that it passes. */
	private static String table(Sql sql) {
		return sql.dialect().isMySql() ? "distlock_lock FORCE INDEX (PRIMARY)" : "distlock_lock";
	}

	private static String keyIsOneOf(Collection<?> keys) {
		return "lock_key IN (" + repeat("?", ", ", keys) + ")";
	}

	private static String repeat(String part, String separator, Collection<?> forEachOf) {
		return String.join(separator, Collections.nCopies(forEachOf.size(), part));
	}

}
