package dev.distlock.internal.options;

import java.time.Duration;

import dev.distlock.internal.engine.Terms;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.support.Durations;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/** Everything about a lock but its keys, with the defaults filled in and checked. */
public final class LockOptions {

	static final String HOW_TO_UNGUARD = "Or remove guardCommit, or give the lock a name and set distributed-lock.locks.<name>.guard-commit=false";

	public static final Duration SHORTEST_LEASE = Duration.ofMillis(100);

	private final Overrides values;

	private final Terms terms;

	private final String label;

	private final boolean skips;

	private LockOptions(Overrides values, Terms terms, String label, boolean skips) {
		this.values = values;
		this.terms = terms;
		this.label = label;
		this.skips = skips;
	}

	/** Checks the values of all sources together. */
	static LockOptions resolve(Overrides all, String label) {
		Duration wait = all.get(Option.WAIT_TIME);
		Assert.isTrue(!wait.isNegative(), () -> "wait-time must be 0 or more, but is " + wait);
		Terms terms = termsOf(all);
		Durations.checked("warn-after", all.get(Option.WARN_AFTER), Duration.ZERO);
		Overrides values = (wait.compareTo(Durations.FOR_EVER) > 0) ? all.with(Option.WAIT_TIME, Durations.FOR_EVER)
				: all;
		// A permit limits work, and guards no data that a commit would publish.
		boolean neverKept = terms.mode().isPermit() || all.get(Option.ADAPTED);
		return new LockOptions(neverKept ? values.with(Option.HOLD_UNTIL_COMMIT, false) : values, terms, label, false);
	}

	private static Terms termsOf(Overrides all) {
		Duration lease = Durations.checked("lease-time", all.get(Option.LEASE_TIME), SHORTEST_LEASE);
		Duration minHold = Durations.checked("min-hold-time", all.get(Option.MIN_HOLD_TIME), Duration.ZERO);
		Duration maxHold = all.find(Option.MAX_HOLD_TIME);
		if (maxHold != null && Durations.checked("max-hold-time", maxHold, SHORTEST_LEASE).compareTo(minHold) < 0) {
			throw new IllegalArgumentException(
					"min-hold-time is " + minHold + ", which is more than max-hold-time, " + maxHold);
		}
		return new Terms((maxHold != null && maxHold.compareTo(lease) < 0) ? maxHold : lease, minHold, maxHold,
				modeOf(all));
	}

	private static Mode modeOf(Overrides all) {
		if (all.get(Option.ALWAYS_EXCLUSIVE)) {
			return Mode.EXCLUSIVE;
		}
		Integer permits = all.find(Option.PERMITS);
		return (permits != null) ? Mode.permits(permits) : all.get(Option.SHARED) ? Mode.READER : Mode.EXCLUSIVE;
	}

	/** The lease time, the hold times and the mode are read from {@link #terms()}. */
	public <T> T get(Option<T> option) {
		return this.values.get(option);
	}

	/** As {@link #get}, for an option that may be unset. */
	public <T> @Nullable T find(Option<T> option) {
		return this.values.find(option);
	}

	/** Returns the part that the engine needs. */
	public Terms terms() {
		return this.terms;
	}

	/** Returns the lock's name or method, and never a key. */
	public String label() {
		return this.label;
	}

	/** Whether a busy call counts as skipped. */
	public boolean skips() {
		return this.skips;
	}

	public LockOptions labelled(String label, boolean skips) {
		return new LockOptions(this.values, this.terms, label, skips);
	}

	/** Whether the work's reads must be fresh, and can be in its caller's transaction. */
	public boolean readsInCallersTransaction() {
		return get(Option.FRESH_READS) && !get(Option.ADAPTED) && find(Option.OWN_TRANSACTION) == null;
	}

	/** For an entry point whose work is not that of the calling thread. */
	public void refuseGuard() {
		Assert.isTrue(!get(Option.GUARD_COMMIT),
				"guard-commit checks the JDBC and JPA transactions of the thread that took the lock. It cannot see a reactive transaction, or those under a future or an acquired lease. Use a blocking method or LockTemplate.execute. "
						+ HOW_TO_UNGUARD);
	}

	/** Keeps the longer wait and what protects more, and otherwise these. */
	LockOptions and(LockOptions others) {
		return new LockOptions(this.values.and(others.values), this.terms.and(others.terms), this.label, this.skips);
	}

}
