package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;

/**
 * A hold id that has been sent to the store, with what the store may do about it.
 *
 * @param lease the longest lease that was asked for with the id
 * @param firstSentAt the store cannot have granted the key to the id before this time
 * @param outcomeUnknown a command with the id got no answer, and may still arrive and
 * take the key
 * @param saidReady the store was told that it may grant the id a whole lease unasked
 */
record SentId(String key, HoldId id, Duration lease, long firstSentAt, boolean outcomeUnknown, boolean saidReady) {

	SentId(String key, HoldId id, Duration lease, long firstSentAt) {
		this(key, id, lease, firstSentAt, false, false);
	}

	/**
	 * A lease cannot be shortened, so an id is not used for a short lease while the store
	 * may still give it a longer one.
	 */
	boolean canBeUsedFor(Mode mode, Duration wanted) {
		boolean mayGetLongerLease = (this.outcomeUnknown || this.saidReady) && this.lease.compareTo(wanted) > 0;
		return this.id.mode().equals(mode) && !mayGetLongerLease;
	}

	SentId askingFor(Duration asked) {
		Duration longest = (asked.compareTo(this.lease) > 0) ? asked : this.lease;
		return new SentId(this.key, this.id, longest, this.firstSentAt, this.outcomeUnknown, this.saidReady);
	}

	SentId unanswered() {
		return new SentId(this.key, this.id, this.lease, this.firstSentAt, true, this.saidReady);
	}

	SentId ready() {
		return new SentId(this.key, this.id, this.lease, this.firstSentAt, this.outcomeUnknown, true);
	}

	/** Returns the id that a swap puts in this one's place. */
	SentId replacedBy(HoldId next) {
		return new SentId(this.key, next, this.lease, this.firstSentAt);
	}

}
