package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import dev.distlock.internal.sql.Dialect;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockState;
import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * One key's row in {@code distlock_lock}, which holds its {@link LockState}. A change
 * reads the row, and writes only if it is still the same. A key with one holder and no
 * queue needs no read.
 */
final class LockRow {

	private static final Pattern LINE = Pattern.compile("(holds|waits) (\\d{1,18}) (.+)");

	private static final String IF_UNCHANGED = " WHERE lock_key = ? AND entries = ? AND expires_at = ?";

	private static final String IF_ALONE = " WHERE lock_key = ? AND entries = ? AND expires_at > {now}";

	private final Sql sql;

	private final byte[] key;

	LockRow(Sql sql, String prefixedKey) {
		this.sql = sql;
		this.key = Sql.bytes(prefixedKey);
	}

	/** Takes a key that has no row. */
	boolean insert(HoldId token, Duration lease) throws SQLException {
		Dialect dialect = this.sql.dialect();
		try {
			return this.sql.update(
					dialect.insertIfAbsent(
							"distlock_lock (lock_key, entries, taken_at, expires_at) VALUES (?, ?, {now}, {now} + ?)"),
					this.key, alone(token), TimeUnit.MICROSECONDS.convert(lease)) > 0;
		}
		catch (SQLException ex) {
			if (!dialect.isDuplicate(ex)) {
				throw ex;
			}
			return false;
		}
	}

	boolean extendIfAlone(HoldId token, Duration lease) throws SQLException {
		return this.sql.update("UPDATE distlock_lock SET expires_at = GREATEST(expires_at, {now} + ?)" + IF_ALONE,
				TimeUnit.MICROSECONDS.convert(lease), this.key, alone(token)) > 0;
	}

	boolean deleteIfAlone(HoldId token) throws SQLException {
		return this.sql.update("DELETE FROM distlock_lock" + IF_ALONE, this.key, alone(token)) > 0;
	}

	/** Returns null if there is no row. */
	@Nullable Version read() throws SQLException {
		List<Version> found = this.sql.query(
				"SELECT entries, taken_at, expires_at, {now} AS read_at FROM distlock_lock WHERE lock_key = ?",
				(row) -> new Version(Sql.text(row, "entries"), row.getLong("taken_at"), row.getLong("expires_at"),
						row.getLong("read_at")),
				this.key);
		return found.isEmpty() ? null : found.get(0);
	}

	/** Runs a command that cannot add to an empty room. */
	<T> T change(Function<LockState, T> command) throws SQLException {
		Version version = read();
		return (version != null) ? change(version, command) : command.apply(new LockState(0, List.of()));
	}

	/**
	 * Expiries count from the read. However late the write comes, it is right if the row
	 * has not changed, as nobody else has been let in.
	 */
	<T> T change(Version version, Function<LockState, T> command) throws SQLException {
		LockState room = new LockState(Capabilities.FEW_PERMITS, parse(version));
		room.advanceTo(version.readAt());
		List<LockState.Entry> before = room.entries();
		Set<HoldId> holders = room.tokens();
		T result = command.apply(room);
		List<LockState.Entry> after = room.entries();
		if (!after.equals(before)
				&& !write(version, after, holders.containsAll(room.tokens()) ? version.takenAt() : version.readAt())) {
			throw conflict();
		}
		return result;
	}

	private boolean write(Version old, List<LockState.Entry> entries, long takenAt) throws SQLException {
		byte[] expected = Sql.bytes(old.entries());
		if (entries.isEmpty()) {
			return this.sql.update("DELETE FROM distlock_lock" + IF_UNCHANGED, this.key, expected, old.expiresAt()) > 0;
		}
		long expiresAt = entries.stream().mapToLong(LockState.Entry::expiry).max().orElseThrow();
		return this.sql.update("UPDATE distlock_lock SET entries = ?, taken_at = ?, expires_at = ?" + IF_UNCHANGED,
				format(entries, expiresAt), takenAt, expiresAt, this.key, expected, old.expiresAt()) > 0;
	}

	/** Makes the whole command run again, as the database's own conflicts do. */
	static SQLException conflict() {
		return new SQLTransactionRollbackException("Others keep changing the lock's row", "40001");
	}

	private static byte[] alone(HoldId token) {
		return format(List.of(new LockState.Entry(token, true, 0)), 0);
	}

	/** Times count back from the row's expiry, so a lone holder knows the text. */
	private static byte[] format(List<LockState.Entry> entries, long expiresAt) {
		return Sql.bytes(entries.stream()
			.map((it) -> (it.holds() ? "holds " : "waits ") + (expiresAt - it.expiry()) + " " + it.token().text())
			.collect(Collectors.joining("\n")));
	}

	private static List<LockState.Entry> parse(Version version) {
		return version.entries().lines().map((line) -> {
			Matcher parts = LINE.matcher(line);
			HoldId token = parts.matches() ? HoldId.parse(parts.group(3)) : null;
			if (token == null) {
				throw new StoreException(StoreException.Kind.DENIED,
						"Its row in distlock_lock was written by something else. Delete the row, or let it expire",
						null);
			}
			return new LockState.Entry(token, parts.group(1).equals("holds"),
					version.expiresAt() - Long.parseLong(parts.group(2)));
		}).toList();
	}

	/** The row as it was read, and when. */
	record Version(String entries, long takenAt, long expiresAt, long readAt) {
	}

}
