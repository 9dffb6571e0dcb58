package dev.distlock.internal.transaction.guard;

import java.sql.SQLException;
import java.util.List;

import dev.distlock.internal.sql.Sql;

/**
 * One hold's row in {@code distlock_guard}. The row is never changed while the hold
 * lasts, or a check under REPEATABLE READ would fail.
 *
 * @param key with its prefix
 * @param mark a random value. The hold id would not do, since callers in one JVM pass it
 * on to each other
 */
record Claim(String key, String mark, String holdId) {

	private static final String IF_OURS = " FROM distlock_guard WHERE lock_key = ? AND mark = ?";

	/** Returns false if somebody's commit has kept the row locked. */
	boolean tryWrite(Sql sql, String application) throws SQLException {
		return sql.tryUpdate(sql.dialect().claim(), Sql.bytes(this.key), this.mark, Sql.bytes(this.holdId),
				Sql.bytes(application));
	}

	/**
	 * Returns whether the claim stands. If so, its row is locked until the transaction
	 * ends.
	 */
	boolean lock(Sql sql) throws SQLException {
		return !sql.query("SELECT 1" + IF_OURS + " FOR UPDATE", (row) -> true, Sql.bytes(this.key), this.mark)
			.isEmpty();
	}

	/**
	 * Deleting is always safe, since a missing row fails a check. A locked row is left
	 * for a later sweep.
	 */
	void delete(Sql sql) throws SQLException {
		sql.tryUpdate("DELETE" + IF_OURS, Sql.bytes(this.key), this.mark);
	}

	/** Returns a page of one application's claims, in the order of their keys. */
	static List<Claim> pageAfter(String key, String application, int most, Sql sql) throws SQLException {
		return sql.query(
				"SELECT lock_key, mark, hold_id FROM distlock_guard WHERE lock_key > ? AND application = ? ORDER BY lock_key {limit}",
				(row) -> new Claim(Sql.text(row, "lock_key"), row.getString("mark"), Sql.text(row, "hold_id")),
				Sql.bytes(key), Sql.bytes(application), most);
	}

}
