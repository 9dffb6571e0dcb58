package dev.distlock.internal.transaction.jpa;

import java.util.Iterator;
import java.util.Map;
import java.util.WeakHashMap;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.lease.DefaultLease;
import org.jspecify.annotations.Nullable;

/**
 * The holds that each thread has taken with fresh reads, also through a lease from
 * {@code acquire}. A hold can end on any thread, so its own finds that out by asking.
 */
@SuppressWarnings("ThreadLocalUsage")
final class ThreadHolds {

	/** With the time at which each was taken. Weak, so that no ended hold is kept. */
	private final ThreadLocal<Map<Hold, Long>> all = ThreadLocal.withInitial(WeakHashMap::new);

	private final ThreadLocal<Map<Hold, Long>> guarded = ThreadLocal.withInitial(WeakHashMap::new);

	void add(DefaultLease lease) {
		long now = System.nanoTime();
		lease.holds().forEach((hold) -> add(hold, now, this.all));
		lease.holdsToGuard().forEach((hold) -> add(hold, now, this.guarded));
	}

	/**
	 * A pooled thread would otherwise pile up an entry for each lock that it has taken.
	 */
	private static void add(Hold hold, long now, ThreadLocal<Map<Hold, Long>> holds) {
		if (holds.get().putIfAbsent(hold, now) == null) {
			hold.atEnd(() -> holds.get().remove(hold));
		}
	}

	boolean any() {
		for (Iterator<Hold> holds = this.all.get().keySet().iterator(); holds.hasNext();) {
			if (holds.next().isHeld()) {
				return true;
			}
			holds.remove();
		}
		return false;
	}

	/**
	 * Returns a key that this thread has guarded since a later time, or null.
	 * @param time by {@link System#nanoTime()}, or null for long ago
	 */
	@Nullable String guardedAfter(@Nullable Long time) {
		Map<Hold, Long> holds = this.guarded.get();
		holds.keySet().removeIf((hold) -> !hold.isHeld());
		return holds.entrySet()
			.stream()
			.filter((hold) -> time == null || hold.getValue() - time > 0)
			.map((hold) -> hold.getKey().key())
			.findAny()
			.orElse(null);
	}

}
