package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.Mode;
import org.jspecify.annotations.Nullable;

/**
 * How a key is held. Only callers with equal terms can use the same grant.
 *
 * @param lease no longer than {@code maxHold}
 * @param minHold zero for none
 * @param maxHold null for none
 */
public record HoldPolicy(Duration lease, Duration minHold, @Nullable Duration maxHold, Mode mode) {

	/** These times count from the win, so a later caller could not be given them. */
	boolean timed() {
		return this.maxHold != null || !this.minHold.isZero();
	}

	/** Whether the store's word, that it has handed the key on, is enough to start on. */
	boolean allowHandOff() {
		return this.mode.isExclusive() && !timed();
	}

	/** A minimum hold ends by expiry, when a bare SET would overtake the queue. */
	boolean allowFirstTry() {
		return this.minHold.isZero();
	}

	/** Returns terms that keep out whomever either would, for at least as long. */
	public HoldPolicy and(HoldPolicy others) {
		Duration longest = (this.maxHold != null && others.maxHold != null) ? longer(this.maxHold, others.maxHold)
				: null;
		return new HoldPolicy(longer(this.lease, others.lease), longer(this.minHold, others.minHold), longest,
				this.mode.covers(others.mode) ? this.mode : others.mode);
	}

	private static Duration longer(Duration one, Duration other) {
		return (one.compareTo(other) >= 0) ? one : other;
	}

}
