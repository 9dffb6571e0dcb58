package dev.distlock.internal.transaction.jpa;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

import dev.distlock.internal.engine.Hold;
import org.jspecify.annotations.Nullable;

/**
 * The holds that each thread has taken, and when. Unlike the thread's scope, this
 * includes leases from {@code acquire}, which can end on any thread.
 */
final class ThreadHolds {

	/** Weak, so that a hold which ends on another thread is not retained. */
	@SuppressWarnings("ThreadLocalUsage")
	private final ThreadLocal<Map<Hold, Long>> times = ThreadLocal.withInitial(WeakHashMap::new);

	void add(List<Hold> holds) {
		long now = System.nanoTime();
		for (Hold hold : holds) {
			if (this.times.get().putIfAbsent(hold, now) == null) {
				hold.atEnd(() -> this.times.get().remove(hold));
			}
		}
	}

	boolean any() {
		return keyTakenAfter(null) != null;
	}

	/**
	 * Returns a key that this thread took after the time and still holds, or null.
	 * @param time by {@link System#nanoTime()}, or null for long ago
	 */
	@Nullable String keyTakenAfter(@Nullable Long time) {
		for (Iterator<Map.Entry<Hold, Long>> entries = this.times.get().entrySet().iterator(); entries.hasNext();) {
			Map.Entry<Hold, Long> entry = entries.next();
			Hold hold = entry.getKey();
			if (!hold.isHeld()) {
				entries.remove();
			}
			else if (time == null || entry.getValue() - time > 0) {
				return hold.key();
			}
		}
		return null;
	}

}
