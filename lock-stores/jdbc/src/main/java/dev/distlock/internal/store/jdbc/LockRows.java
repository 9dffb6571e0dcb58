package dev.distlock.internal.store.jdbc;

import java.util.List;
import java.util.Map;
import java.util.Set;

import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.jdbc.Row.Version;
import dev.distlock.internal.store.record.Conflict;
import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Replacement;
import dev.distlock.spi.LockStore.Versioned;
import org.jspecify.annotations.Nullable;

/** The table of locks, on one connection and for one thread. */
record LockRows(Statements statements) implements LockStore {

	private static final String IF_EQUAL = " WHERE lock_key = ? AND entries = ? AND expires_at > {now}";

	@Override
	public @Nullable Versioned read(String key) {
		List<Row> found = this.statements.run((sql) -> sql.query(Row.SELECT + "lock_key = ?", Row::of, Sql.bytes(key)));
		return found.isEmpty() ? null : found.get(0).record();
	}

	@Override
	public boolean insert(String key, String value, long life) {
		return writeIf((sql) -> sql.insertIfAbsent(
				"distlock_lock (lock_key, entries, taken_at, expires_at) VALUES (?, ?, {now}, {now} + ?)",
				Sql.bytes(key), Sql.bytes(value), life));
	}

	@Override
	public boolean replace(String key, Object version, Content next) {
		Version old = (Version) version;
		return update("UPDATE distlock_lock SET entries = ?, taken_at = ?, expires_at = ? WHERE " + Row.UNCHANGED,
				Sql.bytes(next.value()), next.since(), next.expiresAt(), Sql.bytes(key), Sql.bytes(old.entries()),
				old.expiresAt());
	}

	@Override
	public boolean delete(String key, Object version) {
		Version old = (Version) version;
		return update("DELETE FROM distlock_lock WHERE " + Row.UNCHANGED, Sql.bytes(key), Sql.bytes(old.entries()),
				old.expiresAt());
	}

	@Override
	public @Nullable String deleteExpired(@Nullable String from) {
		return this.statements.run((sql) -> ManyRows.deleteExpired(sql, from)).orElse(null);
	}

	@Override
	public boolean extendIfEqual(String key, String value, long life) {
		return update("UPDATE distlock_lock SET expires_at = GREATEST(expires_at, {now} + ?)" + IF_EQUAL, life,
				Sql.bytes(key), Sql.bytes(value));
	}

	@Override
	public boolean deleteIfEqual(String key, String value) {
		return update("DELETE FROM distlock_lock" + IF_EQUAL, Sql.bytes(key), Sql.bytes(value));
	}

	@Override
	public Map<String, Versioned> readAll(Set<String> keys) {
		return this.statements.run((sql) -> ManyRows.read(sql, keys));
	}

	@Override
	public Set<String> replaceAll(List<Replacement> replacements) {
		return this.statements.run((sql) -> ManyRows.replace(sql, replacements));
	}

	private boolean update(String statement, Object... values) {
		return writeIf((sql) -> sql.update(statement, values) > 0);
	}

	/**
	 * A statement that the database rolls back for another's sake has changed nothing.
	 */
	private boolean writeIf(Sql.Task<Boolean> write) {
		try {
			return this.statements.run(write);
		}
		catch (Conflict ex) {
			return false;
		}
	}

}
