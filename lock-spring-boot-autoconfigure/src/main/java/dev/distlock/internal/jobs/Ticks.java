package dev.distlock.internal.jobs;

import java.time.Duration;
import java.time.Instant;

import org.jspecify.annotations.Nullable;

/** The times at which a job is due. */
@FunctionalInterface
interface Ticks {

	/** Returns the first tick after that time. */
	Instant next(Instant time);

	/**
	 * Returns the last tick that is after one time and not after the other. There may be
	 * millions in between, so each step also halves the range.
	 */
	default @Nullable Instant latest(Instant after, Instant until) {
		Instant latest = null;
		Instant from = after;
		Instant noneAfter = until;
		while (!next(from).isAfter(until)) {
			latest = next(from);
			Instant middle = latest.plusMillis(Math.max(0, Duration.between(latest, noneAfter).toMillis() / 2));
			if (next(middle).isAfter(until)) {
				noneAfter = middle;
				from = latest;
			}
			else {
				from = middle;
			}
		}
		return latest;
	}

	static Instant later(Instant one, Instant other) {
		return one.isAfter(other) ? one : other;
	}

}
