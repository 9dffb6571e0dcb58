package dev.distlock.internal.lease;

import java.util.Locale;

/** How a wait ended, or that a hold was lost. The tags are API. */
public enum Outcome {

	ACQUIRED, BUSY, SKIPPED, UNAVAILABLE, PROCEEDED, CANCELLED, LOST;

	public String tag() {
		return name().toLowerCase(Locale.ROOT);
	}

}
