package dev.distlock;

import java.time.Duration;
import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * What all instances hold and wait for, as they reported it in the last two seconds or
 * so. Another instance's holds and waits may be missing until they have lasted a second.
 * No text in it is escaped.
 *
 * @param holds oldest first
 * @param waits oldest first
 * @param deadlocks those that still last
 * @param hotKeys the keys with the most waiting in the last 30 to 60 seconds, most first
 * @param truncated whether a limit has left something out
 * @see LockAdmin#fleet()
 */
public record FleetView(List<Entry> holds, List<Entry> waits, List<Deadlock> deadlocks, List<HotKey> hotKeys,
		boolean truncated) {

	/**
	 * One caller's hold on a key, or its wait for one.
	 *
	 * @param key as in {@link Lease#keys()}
	 * @param lock the lock's name or method, as in the meters' tag
	 * @param mode how the key is held, or asked for
	 * @param instance the caller's {@code instance-name}
	 * @param thread the name of the thread that asked
	 * @param age how long it has held or waited
	 * @param traceId the caller's, as its log lines have it; null if it had none
	 * @param leader whether this is a leader or its standby, which last for long by
	 * design
	 * @param holding for a wait, keys that the caller cannot release until it ends
	 */
	public record Entry(String key, String lock, LockMode mode, String instance, String thread, Duration age,
			@Nullable String traceId, boolean leader, List<String> holding) {
	}

	/**
	 * Callers that each wait for a key that one of them holds.
	 *
	 * @param waits the wait of each
	 */
	public record Deadlock(List<Entry> waits) {
	}

	/**
	 * A key that callers have waited for.
	 *
	 * @param key as in {@link Lease#keys()}
	 * @param lock the lock's name or method
	 * @param waits how many calls found it taken
	 * @param waited the sum of their waits
	 */
	public record HotKey(String key, String lock, long waits, Duration waited) {
	}

}
