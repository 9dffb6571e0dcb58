package dev.distlock.internal.engine;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Adds up the recent waits for each key. When it is full, it drops the half of its keys
 * with the least waiting. Its monitor guards all fields.
 */
public final class HotKeys {

	private static final int MOST_KEYS = 512;

	private static final long PERIOD = TimeUnit.SECONDS.toNanos(30);

	private Map<String, Tally> current = new HashMap<>();

	private Map<String, Tally> previous = Map.of();

	private long since;

	/** The most waiting that a key may have had when it was dropped. */
	private long dropped;

	HotKeys(long now) {
		this.since = now;
	}

	public synchronized void add(String key, String label, long waited, long now) {
		advanceTo(now);
		Tally tally = this.current.get(key);
		if (tally == null) {
			makeRoom();
			// The head start lets a key of many short waits catch up with the others.
			tally = new Tally(key, label, 0, 0, this.dropped);
		}
		this.current.put(key, new Tally(key, tally.label, tally.waits + 1, tally.waited + waited, tally.headStart));
	}

	private void makeRoom() {
		if (this.current.size() >= MOST_KEYS) {
			List<Tally> least = this.current.values()
				.stream()
				.sorted(Comparator.comparingLong(Tally::rank))
				.limit(MOST_KEYS / 2)
				.toList();
			least.forEach((tally) -> this.current.remove(tally.key));
			this.dropped = least.get(least.size() - 1).rank();
		}
	}

	private void advanceTo(long now) {
		long periods = (now - this.since) / PERIOD;
		if (periods > 0) {
			this.previous = (periods == 1) ? this.current : Map.of();
			this.current = new HashMap<>();
			this.since += periods * PERIOD;
			this.dropped = 0;
		}
	}

	/** Returns one to which waits that have not ended can be added. */
	synchronized HotKeys copy(long now) {
		advanceTo(now);
		HotKeys copy = new HotKeys(this.since);
		copy.current.putAll(this.current);
		copy.previous = this.previous;
		copy.dropped = this.dropped;
		return copy;
	}

	/** Returns this period's tallies and the last one's, so a key may come twice. */
	public synchronized List<Tally> tallies() {
		return Stream.concat(this.current.values().stream(), this.previous.values().stream()).toList();
	}

	/** The waits for one key. Times are in nanoseconds. */
	public record Tally(String key, String label, long waits, long waited, long headStart) {

		private long rank() {
			return this.waited + this.headStart;
		}

	}

}
