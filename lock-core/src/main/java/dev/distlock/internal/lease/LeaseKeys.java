package dev.distlock.internal.lease;

import java.util.Collections;
import java.util.List;

import dev.distlock.LockBusyException;
import dev.distlock.internal.engine.Ending;
import dev.distlock.internal.engine.Ending.Released;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/**
 * A lease's hold on each of its plan's keys, and the rules that depend on each key's own
 * options.
 *
 * @param holds in the order of the plan's keys
 */
record LeaseKeys(LockPlan plan, List<Hold> holds) {

	@Nullable Hold holdOn(String key) {
		int index = Collections.binarySearch(this.plan.keys(), key);
		return (index >= 0) ? this.holds.get(index) : null;
	}

	long onlyFencingToken() {
		List<String> keys = this.plan.keys();
		List<String> fenced = keys.stream().filter((key) -> this.plan.optionsOf(key).fenced()).toList();
		if (keys.size() > 1 && fenced.size() != 1) {
			throw new IllegalStateException("Each of a lease's keys has its own token. Call fencingToken(key)");
		}
		return fencingToken((fenced.isEmpty() ? keys : fenced).get(0));
	}

	long fencingToken(String key) {
		Hold hold = holdOn(key);
		if (hold == null) {
			throw new IllegalArgumentException(
					LogText.of(key) + " is not among the lease's keys: " + LogText.of(this.plan.keys()));
		}
		if (hold.fencingToken() == 0) {
			throw new IllegalStateException("Lock " + LogText.of(key)
					+ " has no fencing token. Ask for one with fenced = true or LockRequest.fenced()");
		}
		return hold.fencingToken();
	}

	/** Failed work keeps a key's minimum hold too, unless its options say otherwise. */
	Ending endingOf(String key, Ending ofLease) {
		return (ofLease == Released.FAILED && !this.plan.optionsOf(key).minHoldOnlyOnSuccess()) ? Released.COMPLETED
				: ofLease;
	}

	void checkTakingAgain(String key, LeaseState state) {
		if (state.isInUse()) {
			throw new LockBusyException("Lock " + LogText.of(key)
					+ " is still held by an open lease or a pending future of this transaction, which asked again",
					List.of(key));
		}
		if (!this.plan.optionsOf(key).policy().minHold().isZero()
				&& endingOf(key, state.ending()) == Released.COMPLETED) {
			throw new LockBusyException(
					"Lock " + LogText.of(key)
							+ " is busy for its minimum hold, even for the transaction that took it and asked again",
					List.of(key));
		}
	}

	void checkHandOver(boolean scoped, boolean onlyReenters) {
		Hold hold = this.holds.get(0);
		if (scoped || this.holds.size() > 1 || !hold.mode().isExclusive()) {
			throw new IllegalStateException(
					"Only an exclusive lease on one key, from acquire or resume, can be handed over");
		}
		if (onlyReenters) {
			throw new IllegalStateException(
					"This transaction has taken the lock before, and keeps it. Hand it over after the commit");
		}
		String unsupported = hold.capabilities().unsupported().get(Capabilities.Feature.HAND_OVER);
		if (unsupported != null) {
			throw new IllegalStateException(unsupported);
		}
	}

}
