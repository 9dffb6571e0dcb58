package dev.distlock.internal.observability.fleet;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.FleetView;
import dev.distlock.FleetView.Deadlock;
import dev.distlock.FleetView.Entry;
import dev.distlock.FleetView.HotKey;
import dev.distlock.LockMode;
import dev.distlock.internal.engine.Caller;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.HotKeys;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.engine.Wait;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.lease.ObservedCaller;
import dev.distlock.internal.store.Mode;

/**
 * Looks at this instance's holds and waits. It locks the engine's state one key at a
 * time.
 */
record LocalSnapshot(LockEngine engine) {

	/** Anything shorter is not worth a report. */
	private static final Duration NOTABLE = Duration.ofSeconds(1);

	private static final int MAX_ENTRIES = 100;

	private static final int MAX_HOT_KEYS = 20;

	private static final int MAX_HELD = 10;

	/** The filter is given a lock's name and a key. */
	FleetView take(BiPredicate<String, String> filter, List<Deadlock> deadlocks) {
		Oldest<Supplier<Entry>> holds = new Oldest<>(MAX_ENTRIES);
		this.engine.forEachHold((key, id, caller) -> {
			if (filter.test(caller.label(), key)) {
				Duration age = caller.age();
				holds.offer(caller.label(), age, () -> entry(key, id.mode(), caller, age, List.of()));
			}
		});
		Oldest<Wait> waits = new Oldest<>(MAX_ENTRIES);
		HotKeys hot = this.engine.hotKeys();
		long now = this.engine.timer().now();
		this.engine.forEachWait((wait) -> {
			if (filter.test(wait.caller().label(), wait.key())) {
				waits.offer(wait.caller().label(), wait.age(), wait);
				if (wait.refused() && !wait.caller().isLeader()) {
					hot.add(wait.key(), wait.caller().label(), wait.age().toNanos(), now);
				}
			}
		});
		// Instances race for a job's run key at every tick, but nobody waits for it.
		Stream<HotKey> hotKeys = hot.tallies()
			.stream()
			.filter((it) -> filter.test(it.label(), it.key()) && !Jobs.isRunKey(it.key()))
			.map((it) -> new HotKey(it.key(), it.label(), it.waits(), Duration.ofMillis(it.waited() / 1_000_000)));
		return new FleetView(holds.toList().stream().map(Supplier::get).toList(),
				waits.toList().stream().map((wait) -> entry(wait, heldBy(wait, Set.of()))).toList(), deadlocks,
				hottest(hotKeys), holds.isTruncated() || waits.isTruncated());
	}

	static boolean isNotable(Duration time) {
		return time.compareTo(NOTABLE) >= 0;
	}

	/** Adds up each key's waits. */
	static List<HotKey> hottest(Stream<HotKey> parts) {
		return parts
			.collect(Collectors.toMap(HotKey::key, Function.identity(),
					(one, other) -> new HotKey(one.key(), one.lock(), one.waits() + other.waits(),
							one.waited().plus(other.waited()))))
			.values()
			.stream()
			.sorted(Comparator.comparing(HotKey::waited).reversed())
			.limit(MAX_HOT_KEYS)
			.toList();
	}

	/**
	 * Returns the oldest waits that keep keys from others, and so may be in a deadlock.
	 */
	List<Wait> blockedWaits() {
		Oldest<Wait> waits = new Oldest<>(MAX_ENTRIES);
		this.engine.forEachWait((wait) -> {
			// Readers do not keep each other out. Until the store has refused a reader,
			// that reader may just be waiting for the store's reply.
			if (isNotable(wait.age()) && (wait.refused() || !wait.mode().isReader()) && !holdsOf(wait).isEmpty()) {
				waits.offer(wait.key(), wait.age(), wait);
			}
		});
		return waits.toList();
	}

	/**
	 * A transaction may hold thousands of keys, so the keys that others wait for come
	 * first.
	 */
	static List<Hold> heldBy(Wait wait, Set<String> wanted) {
		return holdsOf(wait).stream()
			.sorted(Comparator.comparing((hold) -> !wanted.contains(hold.key())))
			.limit(MAX_HELD)
			.toList();
	}

	private static List<Hold> holdsOf(Wait wait) {
		return (wait.caller() instanceof ObservedCaller caller) ? caller.blockedHolds() : List.of();
	}

	Entry entry(Wait wait, List<Hold> held) {
		return entry(wait.key(), wait.mode(), wait.caller(), wait.age(), held.stream().map(Hold::key).toList());
	}

	private Entry entry(String key, Mode mode, Caller caller, Duration age, List<String> holding) {
		return new Entry(key, caller.label(), mode.isExclusive() ? LockMode.EXCLUSIVE : LockMode.SHARED,
				this.engine.settings().instanceName(), caller.threadName(), age.truncatedTo(ChronoUnit.MILLIS),
				caller.traceId(), caller.isLeader(), holding);
	}

}
