package dev.distlock.internal.store.jdbc;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.record.RecordStore;
import org.jspecify.annotations.Nullable;

/** The store's statements, on one connection and for one thread. */
final class JdbcRecordStore implements RecordStore {

	/** It changes nothing, but a replica refuses it. */
	private static final String TRIAL_WRITE = "DELETE FROM distlock_lock WHERE 1 = 0";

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

	private final Statements statements;

	/** The key prefix, which comes before each topic. */
	private final String prefix;

	JdbcRecordStore(Statements statements, String prefix) {
		this.statements = statements;
		this.prefix = prefix;
	}

	@Override
	public LockRows locks() {
		return new LockRows(this.statements);
	}

	@Override
	public void wake(String instanceId, String key) {
		if (this.statements.sql.hasNotifications()) {
			Notifications.send(this.statements.sql, instanceId, key);
		}
	}

	/** As {@code Connector.listen}. */
	void listen(String instanceId, Consumer<String> keys, BooleanSupplier goOn) {
		run((sql) -> {
			Notifications.listen(sql, instanceId, keys, goOn);
			return true;
		});
	}

	/** All keys share one counter. */
	@Override
	public long nextFencingToken(String key, long least) {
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
		Object[] values = { Sql.bytes(text), micros(life), stored(topic), Sql.bytes(author) };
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
				ReportStore.MOST_BYTES, stored(topic), ReportStore.MOST_REPORTS));
	}

	@Override
	public boolean writeJob(JobStore.Entry entry, Duration life) {
		// The second update is for an earlier version that was inserted meanwhile.
		return updateJob(entry, life) || insertJob(entry, life) || updateJob(entry, life);
	}

	private boolean updateJob(JobStore.Entry entry, Duration life) {
		return update(UPDATE_JOB, Sql.bytes(entry.text()), entry.version(), micros(life), stored(JobStore.TOPIC),
				Sql.bytes(entry.id()), entry.version(), entry.version(), Sql.bytes(entry.text()));
	}

	private boolean insertJob(JobStore.Entry entry, Duration life) {
		return run((sql) -> sql.insertIfAbsent(
				"distlock_report (report, written_at, expires_at, topic, author) VALUES (?, ?, {now} + ?, ?, ?)",
				Sql.bytes(entry.text()), entry.version(), micros(life), stored(JobStore.TOPIC), Sql.bytes(entry.id())));
	}

	@Override
	public JobStore.Listing readJobs(@Nullable String id) {
		Sql.Reader<JobStore.Entry> reader = (row) -> new JobStore.Entry(Sql.text(row, "author"),
				row.getLong("written_at"), Sql.text(row, "report"));
		return run((sql) -> {
			List<JobStore.Entry> entries = (id != null)
					? sql.query(READ_JOBS + " AND author = ?", reader, stored(JobStore.TOPIC), Sql.bytes(id))
					: sql.query(READ_JOBS + " ORDER BY expires_at DESC {limit}", reader, stored(JobStore.TOPIC),
							JobStore.MOST_JOBS);
			long now = sql.query("SELECT {now}", (row) -> row.getLong(1)).get(0) - sql.database().clockOffset();
			return new JobStore.Listing(Instant.ofEpochMilli(now / 1000), entries);
		});
	}

	@Override
	public @Nullable String deleteExpired(@Nullable String from) {
		if (from == null) {
			deleteExpiredReports();
		}
		return locks().deleteExpired(from);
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
		return this.statements.run(task);
	}

	private byte[] stored(String topic) {
		return Sql.bytes(this.prefix + topic);
	}

	private static long micros(Duration time) {
		return TimeUnit.MICROSECONDS.convert(time);
	}

}
