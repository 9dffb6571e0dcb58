package dev.distlock.stores.custom;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;

/** A sound store, for tests to break. Its maps and its clock stand for a server. */
class MapStore implements LockStore {

	private final long origin = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) - System.nanoTime() / 1000;

	final Map<String, Row> rows;

	private final AtomicLong versions = new AtomicLong();

	MapStore() {
		this(new ConcurrentHashMap<>());
	}

	MapStore(Map<String, Row> rows) {
		this.rows = rows;
	}

	@Override
	public Versioned read(String key) throws Exception {
		Row row = this.rows.get(stored(key));
		return (row != null) ? new Versioned(row.content(), row.version(), now()) : null;
	}

	@Override
	public boolean insert(String key, String value, long life) throws Exception {
		return this.rows.putIfAbsent(stored(key), newRow(value, life)) == null;
	}

	Row newRow(String value, long life) {
		long now = now();
		return new Row(new Content(value, now, now + life), versionAfter(0));
	}

	@Override
	public boolean replace(String key, Object version, Content next) throws Exception {
		Row old = rowOf(key, version);
		return old != null && this.rows.replace(stored(key), old, new Row(next, versionAfter(old.version())));
	}

	@Override
	public boolean delete(String key, Object version) throws Exception {
		Row old = rowOf(key, version);
		return old != null && this.rows.remove(stored(key), old);
	}

	@Override
	public String deleteExpired(String from) throws Exception {
		this.rows.values().removeIf((row) -> row.content().expiresAt() <= now());
		return null;
	}

	Row rowOf(String key, Object version) {
		Row row = this.rows.get(stored(key));
		return (row != null && version.equals(row.version())) ? row : null;
	}

	String stored(String key) {
		return key;
	}

	long versionAfter(long last) {
		return this.versions.incrementAndGet();
	}

	long now() {
		return this.origin + System.nanoTime() / 1000;
	}

	record Row(Content content, long version) {
	}

}
