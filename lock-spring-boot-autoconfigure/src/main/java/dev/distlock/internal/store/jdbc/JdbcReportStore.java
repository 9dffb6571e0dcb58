package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.ReportStore.Topic;

/** Keeps each report in a row of {@code distlock_report}. */
record JdbcReportStore(Dispatcher dispatcher, String prefix) implements ReportStore {

	private static final String READ = """
			SELECT author, {now} - written_at AS age,
			CASE WHEN SUM(OCTET_LENGTH(report)) OVER (ORDER BY author) <= ? THEN report END AS report
			FROM distlock_report WHERE topic = ? AND expires_at > {now} ORDER BY author {limit}""";

	static int prune(Sql sql) throws SQLException {
		return sql.update("DELETE FROM distlock_report WHERE expires_at <= {now}");
	}

	@Override
	public CompletableFuture<?> post(Topic topic, String author, String text, Duration life) {
		Object[] values = { Sql.bytes(text), TimeUnit.MICROSECONDS.convert(life), nameOf(topic), Sql.bytes(author) };
		return this.dispatcher.send((sql) -> sql.update(
				"UPDATE distlock_report SET report = ?, written_at = {now}, expires_at = {now} + ? WHERE topic = ? AND author = ?",
				values) > 0
				|| sql.update(sql.dialect()
					.insertIfAbsent(
							"distlock_report (report, written_at, expires_at, topic, author) VALUES (?, {now}, {now} + ?, ?, ?)"),
						values) > 0);
	}

	@Override
	public CompletableFuture<List<Posting>> read(Topic topic) {
		return this.dispatcher.send((sql) -> sql.query(READ,
				(row) -> new Posting(Sql.text(row, "author"),
						Duration.of(Math.max(0, row.getLong("age")), ChronoUnit.MICROS),
						(row.getBytes("report") != null) ? Sql.text(row, "report") : ""),
				MOST_BYTES, nameOf(topic), MOST_REPORTS));
	}

	private byte[] nameOf(Topic topic) {
		return Sql.bytes(this.prefix + topic.storedName());
	}

}
