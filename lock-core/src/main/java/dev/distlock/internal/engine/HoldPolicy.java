package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.Mode;
import org.jspecify.annotations.Nullable;

/**
 * How a key is held. Only callers with equal policies can use the same grant.
 *
 * @param lease no longer than {@code maxHold}
 * @param minHold zero for none
 * @param maxHold null for none
 */
public record HoldPolicy(Duration lease, Duration minHold, @Nullable Duration maxHold, Mode mode) {

	/**
	 * Whether a waiter can take over a grant that began earlier. Hold times count from
	 * the start of a grant, so that waiter would not get them in full.
	 */
	boolean allowsHandOff() {
		return this.mode.isExclusive() && this.maxHold == null && this.minHold.isZero();
	}

	/**
	 * Whether a free key may be taken without a look at the store's queue. A minimum hold
	 * ends by expiry, which leaves the key free while others are still queued.
	 */
	boolean allowsFirstTry() {
		return this.minHold.isZero();
	}

	/** Returns a policy that keeps out whomever either would, for at least as long. */
	public HoldPolicy and(HoldPolicy other) {
		Duration longest = (this.maxHold != null && other.maxHold != null) ? longer(this.maxHold, other.maxHold) : null;
		return new HoldPolicy(longer(this.lease, other.lease), longer(this.minHold, other.minHold), longest,
				this.mode.covers(other.mode) ? this.mode : other.mode);
	}

	private static Duration longer(Duration one, Duration other) {
		return (one.compareTo(other) >= 0) ? one : other;
	}

}
