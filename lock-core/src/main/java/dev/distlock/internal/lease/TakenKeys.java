package dev.distlock.internal.lease;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.HoldPolicy;
import dev.distlock.internal.engine.Loss;
import dev.distlock.internal.options.LockPlan;
import org.jspecify.annotations.Nullable;

/**
 * The holds that one acquisition has so far, by the position of their key in its plan.
 */
final class TakenKeys {

	/** The store serves nobody else while it takes them. */
	private static final int MOST_TOGETHER = 250;

	private final LockPlan plan;

	private final @Nullable Hold[] holds;

	TakenKeys(LockPlan plan) {
		this.plan = plan;
		this.holds = new Hold[plan.keys().size()];
	}

	/** Re-enters each key that the caller has already. */
	void reenter(Function<String, @Nullable Hold> held) {
		for (int i = 0; i < this.holds.length; i++) {
			Hold hold = held.apply(this.plan.keys().get(i));
			if (hold != null && hold.reenter()) {
				this.holds[i] = hold;
				ensureHeld(hold);
				if (!hold.mode().covers(policyAt(i).mode())) {
					throw SelfDeadlockException.ofUpgrade(hold.key());
				}
			}
		}
	}

	/** Returns the first position from there on whose key is missing, or -1. */
	int nextMissing(int from) {
		for (int position = from; position < this.holds.length; position++) {
			if (this.holds[position] == null) {
				return position;
			}
		}
		return -1;
	}

	/**
	 * Returns the key there, and the missing ones right after it that have its policy.
	 */
	List<String> keysToAskFor(int position) {
		int limit = Math.min(this.holds.length, position + MOST_TOGETHER);
		int end = position + 1;
		while (end < limit && this.holds[end] == null && policyAt(end).equals(policyAt(position))) {
			end++;
		}
		return this.plan.keys().subList(position, end);
	}

	private HoldPolicy policyAt(int position) {
		return this.plan.optionsOf(this.plan.keys().get(position)).policy();
	}

	void add(int position, List<Hold> won) {
		for (int i = 0; i < won.size(); i++) {
			this.holds[position + i] = won.get(i);
		}
	}

	/** Another thread may call this for a report, and may then miss the latest holds. */
	List<Hold> all() {
		List<Hold> taken = new ArrayList<>(this.holds.length);
		for (Hold hold : this.holds) {
			if (hold != null) {
				taken.add(hold);
			}
		}
		return taken;
	}

	static void ensureHeld(Hold hold) {
		Loss loss = hold.loss();
		if (loss != null) {
			throw loss.toException();
		}
	}

}
