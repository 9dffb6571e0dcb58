package dev.distlock;

import java.time.Duration;
import java.util.List;

/**
 * A bean that is told what happens to this instance's locks. Each listener has a thread
 * of its own, on which it gets the events in order, a moment after they happened. So it
 * may block or throw, and no lock is affected. One that falls 100,000 events behind
 * misses some. Re-entering a lock is no event.
 */
@FunctionalInterface
public interface LockListener {

	/** Handles one event. */
	void onEvent(Event event);

	/**
	 * One step of one call.
	 *
	 * @param type what happened
	 * @param lock the lock's name or method, as in the meters' tag
	 * @param keys as in {@link Lease#keys()}; they are not escaped
	 * @param time how long the call has held its lock for {@code RELEASED} and
	 * {@code LOST}, and otherwise how long it has waited
	 */
	record Event(Type type, String lock, List<String> keys, Duration time) {
	}

	/** What can happen. Later releases may add more. */
	enum Type {

		/** A call has asked for a lock, which may be free. */
		WAITING,

		/** It got the lock. {@link #RELEASED} always follows. */
		ACQUIRED,

		/** Somebody else held the lock for the whole wait time. */
		BUSY,

		/** As {@link #BUSY}, for a call that skips its work. */
		SKIPPED,

		/** The store gave no usable answer, or the application is shutting down. */
		UNAVAILABLE,

		/** The method runs with no lock, by {@link OnUnavailable#PROCEED}. */
		PROCEEDED,

		/** The wait was cancelled or interrupted. */
		CANCELLED,

		/** The hold has ended here. */
		RELEASED,

		/**
		 * The lock was lost while it was in use. If the release finds that out, this
		 * comes last.
		 */
		LOST

	}

}
