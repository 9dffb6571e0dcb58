package dev.distlock.internal.store.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;

import dev.distlock.internal.sql.Sql;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;

/** A row of the table of locks. */
record Row(String key, Versioned record) {

	/** A condition on the key must follow. */
	static final String SELECT = "SELECT lock_key, entries, taken_at, expires_at, {now} AS read_at FROM distlock_lock WHERE ";

	/** It takes the key, and the two parts of a {@link Version}. */
	static final String UNCHANGED = "(lock_key = ? AND entries = ? AND expires_at = ?)";

	static Row of(ResultSet row) throws SQLException {
		String key = Sql.text(row, "lock_key");
		Version version = new Version(Sql.text(row, "entries"), row.getLong("expires_at"));
		Content content = new Content(version.entries(), row.getLong("taken_at"), version.expiresAt());
		return new Row(key, new Versioned(content, version, row.getLong("read_at")));
	}

	/**
	 * The table has no column for a version, so every release compares these two. They do
	 * not recur, since hold ids are unique and expiries follow the clock.
	 */
	record Version(String entries, long expiresAt) {
	}

}
