package dev.distlock.internal.support;

import java.time.Duration;

/** The range of the times that users may give. */
public final class Durations {

	/** The longest wait, which still fits in a count of nanoseconds. */
	public static final Duration FOR_EVER = Duration.ofDays(36_500);

	private static final Duration LONGEST = Duration.ofDays(3650);

	private Durations() {
	}

	/** Returns the time if it is in range. The ceiling keeps all arithmetic exact. */
	public static Duration checked(String setting, Duration time, Duration least) {
		if (time.compareTo(least) < 0 || time.compareTo(LONGEST) > 0) {
			throw new IllegalArgumentException(
					setting + " must be from " + least.toMillis() + "ms to " + LONGEST.toDays() + "d, but is " + time
							+ ". A number with no unit means milliseconds; write 30s for seconds");
		}
		return time;
	}

}
