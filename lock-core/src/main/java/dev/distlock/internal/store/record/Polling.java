package dev.distlock.internal.store.record;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.HoldId;

/**
 * How often a waiter asks. The more keys an instance awaits, the less often it asks about
 * each, so that its polls and its writes cost the store about the same for any number.
 * The constants are in microseconds.
 *
 * @param usualPause the longest pause while few keys are awaited
 */
record Polling(Duration usualPause, int awaitedKeys) {

	private static final long SHORTEST_PAUSE = 250;

	/** No hand-over is much quicker, so those further back need not ask sooner. */
	private static final long PAUSE_PER_PLACE = TimeUnit.MILLISECONDS.toMicros(1);

	private static final long PAUSE_PER_KEY = 100;

	private static final long PLACE_PER_KEY = TimeUnit.MILLISECONDS.toMicros(3);

	/** An older instance waits that long behind the place of one that has died. */
	private static final long LONGEST_PLACE = TimeUnit.SECONDS.toMicros(30);

	/**
	 * Short while the key changes hands quickly, and longer further back in the queue.
	 */
	Duration pause(LockState state, HoldId id) {
		long longest = Math.max(TimeUnit.MICROSECONDS.convert(this.usualPause), PAUSE_PER_KEY * this.awaitedKeys);
		int place = state.placeOf(id);
		long shortest = Math.max(SHORTEST_PAUSE, PAUSE_PER_PLACE * place);
		long byAgeOfHold = state.microsSinceTaken() / 8 * (place + 1);
		return Duration.of(Math.min(longest, Math.max(shortest, byAgeOfHold)), ChronoUnit.MICROS);
	}

	Duration placeKept() {
		long inACrowd = Math.min(LONGEST_PLACE, PLACE_PER_KEY * this.awaitedKeys);
		return Duration.of(Math.max(TimeUnit.MICROSECONDS.convert(LockState.PLACE_KEPT), inACrowd), ChronoUnit.MICROS);
	}

}
