package dev.distlock.internal.store.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;

import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.record.Entries;
import dev.distlock.internal.store.record.RecordStore.LockRecord;
import dev.distlock.internal.store.record.RecordStore.Versioned;
import org.jspecify.annotations.Nullable;

/**
 * A row of the table of locks.
 *
 * @param record null if something else has written the row
 */
record Row(String key, @Nullable Versioned record) {

	/** A condition on the key must follow. */
	static final String SELECT = "SELECT lock_key, entries, taken_at, expires_at, {now} AS read_at FROM distlock_lock WHERE ";

	/** It takes the key, and the two parts of a {@link Version}. */
	static final String UNCHANGED = "(lock_key = ? AND entries = ? AND expires_at = ?)";

	static Row of(ResultSet row) throws SQLException {
		String key = Sql.text(row, "lock_key");
		Version version = new Version(Sql.text(row, "entries"), row.getLong("expires_at"));
		Entries entries = Entries.parse(version.entries());
		if (entries == null) {
			return new Row(key, null);
		}
		LockRecord record = new LockRecord(entries, row.getLong("taken_at"), version.expiresAt());
		return new Row(key, new Versioned(record, version, row.getLong("read_at")));
	}

	/**
	 * The table has no column for a version, so every release compares these two. They do
	 * not recur, since hold ids are unique and expiries follow the clock.
	 */
	record Version(String entries, long expiresAt) {
	}

}
