package dev.distlock.internal.store;

import java.time.Duration;

import org.jspecify.annotations.Nullable;

/** The store's answer to a request for a key. */
public sealed interface Attempt {

	Attempt WON = new Won();

	/** The token holds the key for a full lease from before the request was sent. */
	record Won() implements Attempt {
	}

	/**
	 * Somebody else holds the key.
	 *
	 * @param holder a holder's instance name, if known
	 * @param retryIn when to ask again if no wake-up comes first
	 * @param queued whether the token waits in the queue; if not, it must not be used
	 * again
	 */
	record Refused(@Nullable String holder, Duration retryIn, boolean queued) implements Attempt {
	}

}
