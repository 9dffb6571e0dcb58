package dev.distlock.internal.store.record;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;
import org.jspecify.annotations.Nullable;

/**
 * Named records that can be listed. A {@link LockStore} cannot list its keys, so one more
 * record, the index, has each name with the time until which its record may last. Each
 * write first makes sure that the index has its name for long enough.
 *
 * @param most how many names the index keeps: those that last longest
 */
record RecordGroup(LockStore store, String indexKey, int most) {

	private static final String HEADING = "index";

	/** A name outlasts its record by at least this, so few writes change the index. */
	private static final long SLACK = TimeUnit.SECONDS.toMicros(10);

	@Nullable Versioned read(String name) throws Exception {
		return this.store.read(keyOf(name));
	}

	/** Passes on each record with its name, longest lasting first, even if expired. */
	void forEach(BiConsumer<String, Versioned> action) throws Exception {
		Versioned index = this.store.read(this.indexKey);
		List<String> names = (index != null) ? longestLasting(parse(index)) : List.of();
		for (int from = 0; from < names.size(); from += RecordStore.MOST_IN_BATCH) {
			List<String> batch = names.subList(from, Math.min(names.size(), from + RecordStore.MOST_IN_BATCH));
			Set<String> keys = batch.stream().map(this::keyOf).collect(Collectors.toSet());
			Map<String, Versioned> found = this.store.readAll(keys);
			for (String name : batch) {
				Versioned record = found.containsKey(keyOf(name)) ? found.get(keyOf(name)) : read(name);
				if (record != null) {
					action.accept(name, record);
				}
			}
		}
	}

	/**
	 * Writes a record whose {@link Content#since()} is now.
	 * @param old what {@link #read} has returned
	 * @throws Conflict if the record has changed since
	 */
	void write(String name, @Nullable Versioned old, String value, Duration life) throws Exception {
		long micros = TimeUnit.MICROSECONDS.convert(life);
		Versioned index = readIndex();
		long now = index.readAt();
		Map<String, Long> names = parse(index);
		if (names.getOrDefault(name, 0L) < now + micros) {
			names.put(name, now + micros + Math.max(micros, SLACK));
			Content next = new Content(format(names), now, Collections.max(names.values()));
			Conflict.unless(this.store.replace(this.indexKey, index.version(), next));
		}
		Conflict.unless(
				(old != null) ? this.store.replace(keyOf(name), old.version(), new Content(value, now, now + micros))
						: this.store.insert(keyOf(name), value, micros));
	}

	void delete(String name, Versioned old) throws Exception {
		Conflict.unless(this.store.delete(keyOf(name), old.version()));
	}

	/** Returns the store's time, which only a record can tell. */
	long now() throws Exception {
		return readIndex().readAt();
	}

	private Versioned readIndex() throws Exception {
		return Records.readOrInsert(this.store, this.indexKey, HEADING, SLACK);
	}

	private static Map<String, Long> parse(Versioned index) {
		Map<String, Long> names = new HashMap<>();
		for (String line : index.content().value().lines().skip(1).toList()) {
			String[] words = line.split(" ", 2);
			names.put(words[1], Long.parseLong(words[0]));
		}
		names.values().removeIf((until) -> until <= index.readAt());
		return names;
	}

	private String format(Map<String, Long> names) {
		return longestLasting(names).stream()
			.map((name) -> "\n" + names.get(name) + " " + name)
			.collect(Collectors.joining("", HEADING, ""));
	}

	private List<String> longestLasting(Map<String, Long> names) {
		return names.entrySet()
			.stream()
			.sorted(Map.Entry.<String, Long>comparingByValue().reversed())
			.limit(this.most)
			.map(Map.Entry::getKey)
			.toList();
	}

	private String keyOf(String name) {
		return this.indexKey + ":" + name;
	}

}
