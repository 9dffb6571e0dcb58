package dev.distlock.internal.store;

import java.time.Duration;

import org.jspecify.annotations.Nullable;

/** The store's answer to a request for a key. */
public sealed interface AcquireResult {

	AcquireResult WON = new Won(0, 0);

	/**
	 * The hold id holds the key for a full lease from before the request was sent.
	 *
	 * @param further how many of {@link AcquireOptions#further()} were won too, counted
	 * from the first
	 * @param fencingToken 0 if none was issued
	 */
	record Won(int further, long fencingToken) implements AcquireResult {
	}

	/**
	 * Several instances split Redlock's servers, and none is known to have a majority.
	 * The hold id must not be used again.
	 *
	 * @param suspect the refusal to report if the same holds keep blocking a majority
	 */
	record Split(Duration retryIn, Refused suspect) implements AcquireResult {
	}

	/**
	 * Somebody else holds the key.
	 *
	 * @param holder a holder's instance name, if known
	 * @param retryIn when to ask again if no wake-up comes first
	 * @param retryBy how far that may be put off, if the same hold has long been in the
	 * way
	 * @param queued whether the hold id waits in the queue; if not, it must not be used
	 * again
	 * @param holdHash a hash of the blocking hold, so equal for refusals by the same one
	 */
	record Refused(@Nullable String holder, Duration retryIn, Duration retryBy, boolean queued,
			int holdHash) implements AcquireResult {

		public Refused(@Nullable String holder, Duration retryIn, boolean queued) {
			this(holder, retryIn, retryIn, queued, 0);
		}

	}

}
