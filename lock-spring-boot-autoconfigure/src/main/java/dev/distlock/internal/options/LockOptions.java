package dev.distlock.internal.options;

import java.time.Duration;

import dev.distlock.OnLost;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.engine.HoldPolicy;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.support.Durations;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/** Everything about a lock but its keys, with the defaults filled in and checked. */
public final class LockOptions {

	static final String HOW_TO_UNGUARD = "Or remove guardCommit, or give the lock a name and set distributed-lock.locks.<name>.guard-commit=false";

	public static final Duration SHORTEST_LEASE = Duration.ofMillis(100);

	private final Overrides values;

	private final HoldPolicy terms;

	private final String label;

	private final boolean skips;

	private LockOptions(Overrides values, HoldPolicy terms, String label, boolean skips) {
		this.values = values;
		this.terms = terms;
		this.label = label;
		this.skips = skips;
	}

	/** Checks the values of all sources together. */
	static LockOptions resolve(Overrides all, String label) {
		Duration wait = all.get(Option.WAIT_TIME);
		Assert.isTrue(!wait.isNegative(), () -> "wait-time must be 0 or more, but is " + wait);
		HoldPolicy terms = termsOf(all);
		Durations.checked("warn-after", all.get(Option.WARN_AFTER), Duration.ZERO);
		Overrides values = (wait.compareTo(Durations.FOR_EVER) > 0) ? all.with(Option.WAIT_TIME, Durations.FOR_EVER)
				: all;
		// A permit limits work, and guards no data that a commit would publish.
		boolean neverKept = terms.mode().isPermit() || all.get(Option.ADAPTED);
		return new LockOptions(neverKept ? values.with(Option.HOLD_UNTIL_COMMIT, false) : values, terms, label, false);
	}

	private static HoldPolicy termsOf(Overrides all) {
		Duration lease = Durations.checked("lease-time", all.get(Option.LEASE_TIME), SHORTEST_LEASE);
		Duration minHold = Durations.checked("min-hold-time", all.get(Option.MIN_HOLD_TIME), Duration.ZERO);
		Duration maxHold = all.find(Option.MAX_HOLD_TIME);
		if (maxHold != null && Durations.checked("max-hold-time", maxHold, SHORTEST_LEASE).compareTo(minHold) < 0) {
			throw new IllegalArgumentException(
					"min-hold-time is " + minHold + ", which is more than max-hold-time, " + maxHold);
		}
		return new HoldPolicy((maxHold != null && maxHold.compareTo(lease) < 0) ? maxHold : lease, minHold, maxHold,
				modeOf(all));
	}

	private static Mode modeOf(Overrides all) {
		if (all.get(Option.ALWAYS_EXCLUSIVE)) {
			return Mode.EXCLUSIVE;
		}
		Integer permits = all.find(Option.PERMITS);
		return (permits != null) ? Mode.permits(permits) : all.get(Option.SHARED) ? Mode.READER : Mode.EXCLUSIVE;
	}

	/** The lease time, the hold times and the mode are read from {@link #policy()}. */
	public <T> T get(Option<T> option) {
		return this.values.get(option);
	}

	/** As {@link #get}, for an option that may be unset. */
	public <T> @Nullable T find(Option<T> option) {
		return this.values.find(option);
	}

	public Duration waitTime() {
		return get(Option.WAIT_TIME);
	}

	public Duration warnAfter() {
		return get(Option.WARN_AFTER);
	}

	public boolean minHoldOnlyOnSuccess() {
		return get(Option.MIN_HOLD_ONLY_ON_SUCCESS);
	}

	public boolean fenced() {
		return get(Option.FENCED);
	}

	public boolean guardCommit() {
		return get(Option.GUARD_COMMIT);
	}

	public OnLost onLost() {
		return get(Option.ON_LOST);
	}

	public OnUnavailable onUnavailable() {
		return get(Option.ON_UNAVAILABLE);
	}

	public boolean holdUntilCommit() {
		return get(Option.HOLD_UNTIL_COMMIT);
	}

	public boolean freshReads() {
		return get(Option.FRESH_READS);
	}

	public boolean refreshEntities() {
		return get(Option.REFRESH_ENTITIES);
	}

	public boolean leader() {
		return get(Option.LEADER);
	}

	public @Nullable String ownTransaction() {
		return find(Option.OWN_TRANSACTION);
	}

	public @Nullable HoldId resumes() {
		return find(Option.RESUMES);
	}

	/** Returns the part that the engine needs. */
	public HoldPolicy policy() {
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
