package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.store.jdbc.Row.Version;
import dev.distlock.internal.store.record.Entries;
import dev.distlock.internal.store.record.RecordStore;
import dev.distlock.internal.store.record.RecordStore.Replacement;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/** The store's statements, on one connection and for one thread. */
final class JdbcRecordStore implements RecordStore {

	/** It changes nothing, but a replica refuses it. */
	private static final String TRIAL_WRITE = "DELETE FROM distlock_lock WHERE 1 = 0";

	private static final String IF_EQUAL = " WHERE lock_key = ? AND entries = ? AND expires_at > {now}";

	private static final String READ_REPORTS = """
			SELECT author, {now} - written_at AS age,
			CASE WHEN SUM(OCTET_LENGTH(report)) OVER (ORDER BY author) <= ? THEN report END AS report
			FROM distlock_report WHERE topic = ? AND expires_at > {now} ORDER BY author {limit}""";

	private static final String EXPIRED_REPORTS = "SELECT topic, author FROM distlock_report WHERE expires_at <= {now} {limit} FOR UPDATE SKIP LOCKED";

	/** A job's record is a report, with its version in place of the time of writing. */
	private static final String UPDATE_JOB = """
			UPDATE distlock_report SET report = ?, written_at = ?, expires_at = {now} + ?
			WHERE topic = ? AND author = ? AND (written_at < ? OR (written_at = ? AND report = ?))""";

	private static final String READ_JOBS = "SELECT author, written_at, report FROM distlock_report WHERE topic = ?";

	private final Sql sql;

	private @Nullable SQLException failure;

	JdbcRecordStore(Sql sql) {
		this.sql = sql;
	}

	@Override
	public @Nullable Versioned read(String key) {
		List<Row> found = run((sql) -> sql.query(Row.SELECT + "lock_key = ?", Row::of, Sql.bytes(key)));
		if (found.isEmpty()) {
			return null;
		}
		Versioned record = found.get(0).record();
		if (record == null) {
			throw new StoreException(Kind.DENIED,
					"Its row in distlock_lock was written by something else. Delete the row, or let it expire", null);
		}
		return record;
	}

	@Override
	public Map<String, Versioned> readAll(Set<String> keys) {
		return run((sql) -> ManyRows.read(sql, keys));
	}

	@Override
	public boolean insert(String key, Entries entries, Duration life) {
		return run((sql) -> sql.insertIfAbsent(
				"distlock_lock (lock_key, entries, taken_at, expires_at) VALUES (?, ?, {now}, {now} + ?)",
				Sql.bytes(key), Sql.bytes(entries.text()), micros(life)));
	}

	@Override
	public boolean replace(String key, Object version, LockRecord next) {
		Version old = (Version) version;
		return update("UPDATE distlock_lock SET entries = ?, taken_at = ?, expires_at = ? WHERE " + Row.UNCHANGED,
				Sql.bytes(next.entries().text()), next.takenAt(), next.expiresAt(), Sql.bytes(key),
				Sql.bytes(old.entries()), old.expiresAt());
	}

	@Override
	public Set<String> replaceAll(List<Replacement> replacements) {
		return run((sql) -> ManyRows.replace(sql, replacements));
	}

	@Override
	public boolean delete(String key, Object version) {
		Version old = (Version) version;
		return update("DELETE FROM distlock_lock WHERE " + Row.UNCHANGED, Sql.bytes(key), Sql.bytes(old.entries()),
				old.expiresAt());
	}

	@Override
	public boolean extendIfEqual(String key, Entries entries, Duration life) {
		return update("UPDATE distlock_lock SET expires_at = GREATEST(expires_at, {now} + ?)" + IF_EQUAL, micros(life),
				Sql.bytes(key), Sql.bytes(entries.text()));
	}

	@Override
	public boolean deleteIfEqual(String key, Entries entries) {
		return update("DELETE FROM distlock_lock" + IF_EQUAL, Sql.bytes(key), Sql.bytes(entries.text()));
	}

	@Override
	public void wake(String instanceId, String key) {
		if (this.sql.hasNotifications()) {
			Notifications.send(this.sql, instanceId, key);
		}
	}

	/** As {@code Connector.listen}. */
	void listen(String instanceId, Consumer<String> keys, BooleanSupplier goOn) {
		run((sql) -> {
			Notifications.listen(sql, instanceId, keys, goOn);
			return true;
		});
	}

	@Override
	public long nextFencingToken(long least) {
		return run((sql) -> {
			if (!sql.dialect().isMySql()) {
				return sql.query(sql.dialect().fence(), (row) -> row.getLong(1), least).get(0);
			}
			sql.update(sql.dialect().fence(), least);
			return sql.query("SELECT LAST_INSERT_ID()", (row) -> row.getLong(1)).get(0);
		});
	}

	@Override
	public void writeReport(String topic, String author, String text, Duration life) {
		Object[] values = { Sql.bytes(text), micros(life), Sql.bytes(topic), Sql.bytes(author) };
		if (!update(
				"UPDATE distlock_report SET report = ?, written_at = {now}, expires_at = {now} + ? WHERE topic = ? AND author = ?",
				values)) {
			run((sql) -> sql.insertIfAbsent(
					"distlock_report (report, written_at, expires_at, topic, author) VALUES (?, {now}, {now} + ?, ?, ?)",
					values));
		}
	}

	@Override
	public List<Posting> readReports(String topic) {
		return run((sql) -> sql.query(READ_REPORTS,
				(row) -> new Posting(Sql.text(row, "author"),
						Duration.of(Math.max(0, row.getLong("age")), ChronoUnit.MICROS),
						(row.getBytes("report") != null) ? Sql.text(row, "report") : ""),
				ReportStore.MOST_BYTES, Sql.bytes(topic), ReportStore.MOST_REPORTS));
	}

	@Override
	public boolean writeJob(String topic, JobStore.Entry entry, Duration life) {
		// The second update is for an earlier version that was inserted meanwhile.
		return updateJob(topic, entry, life) || insertJob(topic, entry, life) || updateJob(topic, entry, life);
	}

	private boolean updateJob(String topic, JobStore.Entry entry, Duration life) {
		return update(UPDATE_JOB, Sql.bytes(entry.text()), entry.version(), micros(life), Sql.bytes(topic),
				Sql.bytes(entry.id()), entry.version(), entry.version(), Sql.bytes(entry.text()));
	}

	private boolean insertJob(String topic, JobStore.Entry entry, Duration life) {
		return run((sql) -> sql.insertIfAbsent(
				"distlock_report (report, written_at, expires_at, topic, author) VALUES (?, ?, {now} + ?, ?, ?)",
				Sql.bytes(entry.text()), entry.version(), micros(life), Sql.bytes(topic), Sql.bytes(entry.id())));
	}

	@Override
	public JobStore.Listing readJobs(String topic, @Nullable String id) {
		Sql.Reader<JobStore.Entry> reader = (row) -> new JobStore.Entry(Sql.text(row, "author"),
				row.getLong("written_at"), Sql.text(row, "report"));
		return run((sql) -> {
			List<JobStore.Entry> entries = (id != null)
					? sql.query(READ_JOBS + " AND author = ?", reader, Sql.bytes(topic), Sql.bytes(id))
					: sql.query(READ_JOBS + " ORDER BY expires_at DESC {limit}", reader, Sql.bytes(topic),
							JobStore.MOST_JOBS);
			long now = sql.query("SELECT {now}", (row) -> row.getLong(1)).get(0) - sql.database().clockOffset();
			return new JobStore.Listing(Instant.ofEpochMilli(now / 1000), entries);
		});
	}

	@Override
	public Optional<Object> deleteExpired(@Nullable Object from) {
		if (from == null) {
			deleteExpiredReports();
		}
		return run((sql) -> ManyRows.deleteExpired(sql, from));
	}

	/** The table has only a few rows for each instance, and one for each job. */
	private void deleteExpiredReports() {
		List<Object[]> expired = run((sql) -> sql.query(EXPIRED_REPORTS,
				(row) -> new Object[] { row.getBytes("topic"), row.getBytes("author") }, MOST_IN_BATCH));
		for (Object[] key : expired) {
			update("DELETE FROM distlock_report WHERE topic = ? AND author = ? AND expires_at <= {now}", key);
		}
	}

	@Override
	public void checkWritable() {
		update(TRIAL_WRITE);
	}

	private boolean update(String statement, Object... values) {
		return run((sql) -> sql.update(statement, values) > 0);
	}

	private <T> T run(Sql.Task<T> task) {
		try {
			return task.run(this.sql);
		}
		catch (SQLException ex) {
			if (this.sql.dialect().isConflict(ex)) {
				throw new Conflict(ex);
			}
			this.failure = ex;
			throw new StoreException(Schema.isRefusal(ex) ? Kind.DENIED : Kind.UNKNOWN,
					"The database failed: " + LogText.of(String.valueOf(ex.getMessage())), ex);
		}
	}

	/** Throws if a statement has failed, since the connection must not be used again. */
	void throwIfFailed() throws SQLException {
		if (this.failure != null) {
			throw this.failure;
		}
	}

	private static long micros(Duration time) {
		return TimeUnit.MICROSECONDS.convert(time);
	}

}
