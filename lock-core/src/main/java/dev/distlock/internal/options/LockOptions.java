package dev.distlock.internal.options;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

import dev.distlock.OnLost;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.engine.HoldPolicy;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.support.Durations;
import org.jspecify.annotations.Nullable;

/**
 * Everything about a lock but its keys, with the defaults filled in and checked. Each
 * annotation has one instance, so identity tells whether two calls came by the same one.
 */
public final class LockOptions {

	static final String HOW_TO_UNGUARD = "Or remove guardCommit, or give the lock a name and set distributed-lock.locks.<name>.guard-commit=false";

	public static final Duration SHORTEST_LEASE = Duration.ofMillis(100);

	private final Overrides values;

	private final HoldPolicy policy;

	private final String label;

	private final boolean skips;

	private LockOptions(Overrides values, HoldPolicy policy, String label, boolean skips) {
		this.values = values;
		this.policy = policy;
		this.label = label;
		this.skips = skips;
	}

	/** Checks the values of all sources together. */
	static LockOptions resolve(Overrides values, String label) {
		Duration wait = Objects.requireNonNull(values.waitTime());
		if (wait.isNegative()) {
			throw new IllegalArgumentException("wait-time must be 0 or more, but is " + wait);
		}
		HoldPolicy policy = policyOf(values);
		Durations.checked("warn-after", Objects.requireNonNull(values.warnAfter()), Duration.ZERO);
		// A permit limits work, and protects no data that a commit would publish.
		boolean neverKept = policy.mode().isPermit() || values.purpose() == Purpose.Role.ADAPTER;
		return new LockOptions(neverKept ? values.with((set) -> set.holdUntilCommit = false) : values, policy, label,
				false);
	}

	private static HoldPolicy policyOf(Overrides values) {
		Duration lease = Durations.checked("lease-time", Objects.requireNonNull(values.leaseTime()), SHORTEST_LEASE);
		Duration minHold = Durations.checked("min-hold-time",
				Objects.requireNonNullElse(values.minHoldTime(), Duration.ZERO), Duration.ZERO);
		Duration maxHold = values.maxHoldTime();
		if (maxHold != null && Durations.checked("max-hold-time", maxHold, SHORTEST_LEASE).compareTo(minHold) < 0) {
			throw new IllegalArgumentException(
					"min-hold-time is " + minHold + ", which is more than max-hold-time, " + maxHold);
		}
		return new HoldPolicy((maxHold != null && maxHold.compareTo(lease) < 0) ? maxHold : lease, minHold, maxHold,
				modeOf(values));
	}

	private static Mode modeOf(Overrides values) {
		if (values.purpose() != null && values.purpose().isAlwaysExclusive()) {
			return Mode.EXCLUSIVE;
		}
		if (values.permits() != null) {
			return Mode.permits(values.permits());
		}
		return Boolean.TRUE.equals(values.shared()) ? Mode.READER : Mode.EXCLUSIVE;
	}

	public Duration waitTime() {
		Duration wait = Objects.requireNonNull(this.values.waitTime());
		return (wait.compareTo(Durations.FOR_EVER) > 0) ? Durations.FOR_EVER : wait;
	}

	public Duration warnAfter() {
		return Objects.requireNonNull(this.values.warnAfter());
	}

	public boolean minHoldOnlyOnSuccess() {
		return Boolean.TRUE.equals(this.values.minHoldOnlyOnSuccess());
	}

	public boolean fenced() {
		return Boolean.TRUE.equals(this.values.fenced());
	}

	public boolean guardCommit() {
		return Boolean.TRUE.equals(this.values.guardCommit());
	}

	public OnLost onLost() {
		return Objects.requireNonNull(this.values.onLost());
	}

	public OnUnavailable onUnavailable() {
		return Objects.requireNonNullElse(this.values.onUnavailable(), OnUnavailable.THROW);
	}

	public boolean holdUntilCommit() {
		return Boolean.TRUE.equals(this.values.holdUntilCommit());
	}

	public boolean freshReads() {
		return !Boolean.FALSE.equals(this.values.freshReads());
	}

	public boolean refreshEntities() {
		return Boolean.TRUE.equals(this.values.refreshEntities());
	}

	public boolean leader() {
		return this.values.purpose() == Purpose.Role.LEADER;
	}

	public @Nullable String ownTransaction() {
		return (this.values.purpose() instanceof Purpose.OwnTransaction own) ? own.name() : null;
	}

	public @Nullable HoldId resumes() {
		return (this.values.purpose() instanceof Purpose.Resume resume) ? resume.marker() : null;
	}

	/** Returns the lease time, the hold times and the mode, which the engine needs. */
	public HoldPolicy policy() {
		return this.policy;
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
		return new LockOptions(this.values, this.policy, label, skips);
	}

	/** Whether the work's reads must be fresh, and can be in its caller's transaction. */
	public boolean readsInCallersTransaction() {
		return freshReads() && this.values.purpose() != Purpose.Role.ADAPTER && ownTransaction() == null;
	}

	/** For an entry point whose work is not that of the calling thread. */
	public void refuseGuard() {
		if (guardCommit()) {
			throw new IllegalArgumentException(
					"guard-commit checks the JDBC and JPA transactions of the thread that took the lock. It cannot see a reactive transaction, or those under a future or an acquired lease. Use a blocking method or LockTemplate.execute. "
							+ HOW_TO_UNGUARD);
		}
	}

	/**
	 * Combines two annotations of one method. It keeps the longer wait and whatever
	 * protects more, and otherwise this annotation's values.
	 */
	LockOptions and(LockOptions other) {
		Overrides both = this.values.with((set) -> {
			set.waitTime = Collections.max(List.of(waitTime(), other.waitTime()));
			set.minHoldOnlyOnSuccess = minHoldOnlyOnSuccess() && other.minHoldOnlyOnSuccess();
			set.fenced = fenced() || other.fenced();
			set.guardCommit = guardCommit() || other.guardCommit();
			set.onLost = (onLost() == OnLost.LOG || other.onLost() == OnLost.INTERRUPT) ? other.onLost() : onLost();
			set.onUnavailable = (onUnavailable() == other.onUnavailable()) ? onUnavailable() : OnUnavailable.THROW;
			set.holdUntilCommit = holdUntilCommit() || other.holdUntilCommit();
			set.freshReads = freshReads() || other.freshReads();
			set.refreshEntities = refreshEntities() || other.refreshEntities();
		});
		return new LockOptions(both, this.policy.and(other.policy), this.label, this.skips);
	}

}
