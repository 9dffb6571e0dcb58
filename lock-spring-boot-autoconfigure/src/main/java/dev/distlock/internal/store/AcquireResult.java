package dev.distlock.internal.store;

import java.time.Duration;

import org.jspecify.annotations.Nullable;

/** The store's answer to a request for a key. */
public sealed interface AcquireResult {

	AcquireResult WON = new Won(0, 0);

	/**
	 * The token holds the key for a full lease from before the request was sent.
	 *
	 * @param further how many of the approach's further tokens do too, from the first
	 * @param fencingToken 0 if none was issued
	 */
	record Won(int further, long fencingToken) implements AcquireResult {
	}

	/**
	 * Several asked at once, and nobody is known to have won. The token must not be used
	 * again.
	 *
	 * @param suspect the refusal to go by if the same holds stay in the way
	 */
	record Split(Duration retryIn, Refused suspect) implements AcquireResult {
	}

	/**
	 * Somebody else holds the key.
	 *
	 * @param holder a holder's instance name, if known
	 * @param retryIn when to ask again if no wake-up comes first
	 * @param queued whether the token waits in the queue; if not, it must not be used
	 * again
	 * @param mark equal for refusals by the same hold
	 */
	record Refused(@Nullable String holder, Duration retryIn, boolean queued, int mark) implements AcquireResult {

		public Refused(@Nullable String holder, Duration retryIn, boolean queued) {
			this(holder, retryIn, queued, 0);
		}

	}

}
