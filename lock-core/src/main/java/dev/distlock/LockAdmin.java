package dev.distlock;

import java.time.Duration;
import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * Shows who holds what, and frees a stuck lock. Keys are as in {@link Lease#keys()}: with
 * their name and without the prefix. Thread-safe.
 */
public interface LockAdmin {

	/**
	 * Asks the store about one key, and blocks for about one command timeout at most.
	 * @throws LockUnavailableException if the store gives no usable answer
	 */
	State inspect(String key);

	/** Lists, with no I/O, what this instance holds, oldest first. */
	List<LocalHold> heldHere();

	/**
	 * Reads every instance's report, and blocks for about one command timeout at most.
	 * @throws LockUnavailableException if the store gives no usable answer
	 */
	default FleetView fleet() {
		return fleet(null, null);
	}

	/**
	 * As {@link #fleet()}, for some of the locks. A deadlock is shown whole if one of its
	 * waits matches.
	 * @param name the lock's name or method; null for any
	 * @param keyPrefix the text with which its key begins, and not a pattern; null for
	 * any
	 */
	FleetView fleet(@Nullable String name, @Nullable String keyPrefix);

	/**
	 * Reads the state of every instance's scheduled jobs, up to 1,000, in the order of
	 * their methods. It blocks for about three command timeouts at most.
	 * @throws LockUnavailableException if the store gives no usable answer
	 */
	List<JobStatus> jobs();

	/**
	 * Ends one hold, of any instance, and hands the key to the next waiter. The holder's
	 * work is not stopped, and overlaps with its successor until it heeds the loss. An
	 * exclusive holder on one Redis is woken to check its lease; any other learns of it
	 * at its next renewal or its release. Callers of one instance share a hold id if they
	 * entered together as readers, or got the key by {@code local-handoff}.
	 * @param expectedToken the hold id from {@link #inspect(String)}, so that a later
	 * holder is safe
	 * @return false if that hold id does not hold the key
	 * @throws IllegalArgumentException if the text is not a hold id
	 * @throws LockUnavailableException if the outcome is not known
	 */
	boolean forceRelease(String key, String expectedToken);

	/**
	 * A key at one moment.
	 *
	 * @param key the key
	 * @param holders empty if it is free
	 * @param queue the names of the waiting instances, next first
	 */
	record State(String key, List<Holder> holders, List<String> queue) {

	}

	/**
	 * One hold in the store.
	 *
	 * @param instance its {@code instance-name}; null for another library's lock
	 * @param token its hold id, which is not a fencing token; null for another library's
	 * lock, whose value may be a secret
	 * @param mode how it is held
	 * @param permits the number of holders that it allows; 0 for a reader
	 * @param remaining until it expires unless it is renewed; null if it never does
	 */
	record Holder(@Nullable String instance, @Nullable String token, LockMode mode, int permits,
			@Nullable Duration remaining) {

	}

	/**
	 * One hold of this instance.
	 *
	 * @param key the key
	 * @param lock the lock's name or method, as in the meters' tag
	 * @param token as in {@link Holder#token()}
	 * @param thread the name of the thread that asked for it
	 * @param age since it was acquired
	 */
	record LocalHold(String key, String lock, String token, String thread, Duration age) {

	}

}
