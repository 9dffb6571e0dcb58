package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.jdbc.Row.Version;
import dev.distlock.internal.store.record.RecordStore.LockRecord;
import dev.distlock.internal.store.record.RecordStore.Replacement;
import dev.distlock.internal.store.record.RecordStore.Versioned;
import org.jspecify.annotations.Nullable;

/**
 * The statements that cover many rows of the table of locks. Each write is one statement,
 * and not a transaction, whose row locks would last as long as this JVM was paused. It
 * gives up on a row that stays locked, which would otherwise hold up all the others.
 */
final class ManyRows {

	/** The most rows that one step of the clean-up looks at. */
	private static final int PAGE = 1000;

	private static final String READ_PAGE = "SELECT lock_key, expires_at - {now} AS time_left FROM distlock_lock WHERE lock_key >= ? ORDER BY lock_key {limit}";

	/** Not empty, which H2 in its Oracle mode would take for null. */
	private static final byte[] LOWEST_KEY = { 0 };

	private ManyRows() {
	}

	static Map<String, Versioned> read(Sql sql, Set<String> keys) throws SQLException {
		Map<String, Versioned> found = new HashMap<>();
		for (Row row : sql.query(Row.SELECT + keyIsOneOf(keys), Row::of, keys.stream().map(Sql::bytes).toArray())) {
			if (row.record() != null) {
				found.put(row.key(), row.record());
			}
		}
		return found;
	}

	static boolean replace(Sql sql, List<Replacement> rows) throws SQLException {
		List<Object> values = new ArrayList<>();
		String columns = String.join(", ", set("entries", (next) -> Sql.bytes(next.entries().text()), rows, values),
				set("taken_at", LockRecord::takenAt, rows, values),
				set("expires_at", LockRecord::expiresAt, rows, values));
		rows.forEach((row) -> values.add(Sql.bytes(row.key())));
		for (Replacement row : rows) {
			Version old = (Version) row.version();
			Collections.addAll(values, Sql.bytes(row.key()), Sql.bytes(old.entries()), old.expiresAt());
		}
		// Without the list of keys, H2 would read the whole table.
		String condition = keyIsOneOf(rows) + " AND (" + repeat(Row.UNCHANGED, " OR ", rows) + ")";
		return sql.updateBriefly("UPDATE distlock_lock SET " + columns + " WHERE " + condition, values.toArray())
			.orElse(0) == rows.size();
	}

	/** Returns the clause that gives each row its own value, and adds its parameters. */
	private static String set(String column, Function<LockRecord, Object> value, List<Replacement> rows,
			List<Object> values) {
		rows.forEach((row) -> Collections.addAll(values, Sql.bytes(row.key()), value.apply(row.next())));
		return column + " = CASE lock_key " + repeat("WHEN ? THEN ?", " ", rows) + " ELSE " + column + " END";
	}

	/**
	 * Cleans one page of the primary key. An index on the expiry would save the reading,
	 * but every renewal and hand-over would have to update it.
	 * @return the key at which the next page begins, or null after the last page
	 */
	static @Nullable Object deleteExpired(Sql sql, @Nullable Object from) throws SQLException {
		List<Map.Entry<byte[], Boolean>> page = sql.query(READ_PAGE,
				(row) -> Map.entry(row.getBytes("lock_key"), row.getLong("time_left") <= 0),
				(from != null) ? from : LOWEST_KEY, PAGE);
		List<byte[]> expired = page.stream().filter(Map.Entry::getValue).map(Map.Entry::getKey).toList();
		if (!expired.isEmpty()) {
			sql.updateBriefly("DELETE FROM distlock_lock WHERE expires_at <= {now} AND " + keyIsOneOf(expired),
					expired.toArray());
		}
		return (page.size() == PAGE) ? page.get(PAGE - 1).getKey() : null;
	}

	private static String keyIsOneOf(Collection<?> keys) {
		return "lock_key IN (" + repeat("?", ", ", keys) + ")";
	}

	private static String repeat(String part, String separator, Collection<?> forEachOf) {
		return String.join(separator, Collections.nCopies(forEachOf.size(), part));
	}

}
