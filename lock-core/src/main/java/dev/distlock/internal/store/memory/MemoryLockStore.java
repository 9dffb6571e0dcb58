package dev.distlock.internal.store.memory;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.record.LockState;
import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;
import org.jspecify.annotations.Nullable;

/** Keeps records in a map. Each is its own version. */
final class MemoryLockStore implements LockStore {

	/** The clock goes on from the time of day at the start, and never jumps. */
	private final long origin = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) - monotonicMicros();

	private final Map<String, Content> records = new HashMap<>();

	volatile boolean unavailable;

	@Override
	public synchronized @Nullable Versioned read(String key) {
		checkAvailable();
		return find(key);
	}

	@Override
	public synchronized boolean insert(String key, String value, long life) {
		checkAvailable();
		long now = now();
		return this.records.putIfAbsent(key, new Content(value, now, now + life)) == null;
	}

	@Override
	public synchronized boolean replace(String key, Object version, Content next) {
		return this.records.replace(key, (Content) version, next);
	}

	@Override
	public synchronized boolean delete(String key, Object version) {
		return this.records.remove(key, version);
	}

	@Override
	public synchronized @Nullable String deleteExpired(@Nullable String from) {
		long now = now();
		this.records.values().removeIf((record) -> record.expiresAt() <= now);
		return null;
	}

	private void checkAvailable() {
		if (this.unavailable) {
			throw new StoreException(StoreException.Kind.NOT_RUN, "A test has made the locks unavailable", null);
		}
	}

	/** Changes a key for a test: on the calling thread, and even during an outage. */
	synchronized <T> T change(String key, Function<LockState, T> command) {
		Versioned read = find(key);
		LockState state = (read != null) ? LockState.of(read) : LockState.free(now());
		T result = command.apply(state);
		this.records.compute(key, (same, old) -> state.toContent());
		return result;
	}

	synchronized void deleteAll(String prefix) {
		this.records.keySet().removeIf((key) -> key.startsWith(prefix));
	}

	/** Returns the keys as they were before they were escaped. */
	synchronized Set<String> heldKeys() {
		Set<String> keys = new TreeSet<>();
		this.records.forEach((key, record) -> {
			LockState state = LockState.parse(new Versioned(record, record, now()));
			if (state != null && !state.holderIds().isEmpty()) {
				keys.add(key.startsWith("~") ? key.substring(1) : key);
			}
		});
		return keys;
	}

	private @Nullable Versioned find(String key) {
		Content record = this.records.get(key);
		return (record != null) ? new Versioned(record, record, now()) : null;
	}

	private long now() {
		return this.origin + monotonicMicros();
	}

	private static long monotonicMicros() {
		return TimeUnit.NANOSECONDS.toMicros(System.nanoTime());
	}

}
