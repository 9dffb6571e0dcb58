package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.AcquireResult;

/**
 * Chooses the pause before one key's next poll, within the range that a refusal allows.
 * It doubles while the same hold stays in the way, so a key that changes hands is polled
 * often, and one that does not costs little.
 */
final class PollPace {

	private int holdHash;

	/** When the first command that this hold refused was sent. */
	private long since;

	private boolean refusedBefore;

	Duration pauseAfter(AcquireResult.Refused refusal, long sentAt) {
		if (!this.refusedBefore || refusal.holdHash() != this.holdHash) {
			this.refusedBefore = true;
			this.holdHash = refusal.holdHash();
			this.since = sentAt;
		}
		long allowed = Math.min(sentAt - this.since, refusal.retryBy().toNanos());
		return Duration.ofNanos(Math.max(refusal.retryIn().toNanos(), allowed));
	}

}
