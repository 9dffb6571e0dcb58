package dev.distlock.stores.custom;

import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.UUID;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

@Component
public class PostgresLockStore implements LockStore {

	/** The server's time, in microseconds since 1970. */
	private static final String NOW = "CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000000 AS BIGINT)";

	private final JdbcClient jdbc;

	public PostgresLockStore(JdbcClient jdbc) {
		this.jdbc = jdbc;
	}

	@Override
	public Versioned read(String key) {
		return this.jdbc.sql("SELECT *, " + NOW + " AS read_at FROM lock_record WHERE key = ?")
			.params(bytes(key))
			.query(PostgresLockStore::recordOf)
			.optional()
			.orElse(null);
	}

	@Override
	public boolean insert(String key, String value, long life) {
		return changesARow(
				"INSERT INTO lock_record VALUES (?, ?, " + NOW + ", " + NOW + " + ?, ?) ON CONFLICT DO NOTHING",
				bytes(key), bytes(value), life, UUID.randomUUID());
	}

	@Override
	public boolean replace(String key, Object version, Content next) {
		return changesARow(
				"UPDATE lock_record SET value = ?, since = ?, expires_at = ?, version = ? WHERE key = ? AND version = ?",
				bytes(next.value()), next.since(), next.expiresAt(), UUID.randomUUID(), bytes(key), version);
	}

	@Override
	public boolean delete(String key, Object version) {
		return changesARow("DELETE FROM lock_record WHERE key = ? AND version = ?", bytes(key), version);
	}

	@Override
	public String deleteExpired(String from) {
		this.jdbc.sql("DELETE FROM lock_record WHERE expires_at <= " + NOW).update();
		return null;
	}

	private boolean changesARow(String sql, Object... values) {
		return this.jdbc.sql(sql).params(values).update() == 1;
	}

	private static Versioned recordOf(ResultSet row, int number) throws SQLException {
		String value = new String(row.getBytes("value"), StandardCharsets.UTF_8);
		Content content = new Content(value, row.getLong("since"), row.getLong("expires_at"));
		return new Versioned(content, row.getObject("version"), row.getLong("read_at"));
	}

	/** A text column cannot hold NUL, and some collations ignore case. */
	private static byte[] bytes(String text) {
		return text.getBytes(StandardCharsets.UTF_8);
	}

}
