package dev.distlock.internal.template;

import java.time.Duration;
import java.util.Objects;

import dev.distlock.LockRequest;
import dev.distlock.internal.engine.Terms;
import dev.distlock.internal.store.Token;
import org.jspecify.annotations.Nullable;

/**
 * One layer of options, each null where the layer says nothing.
 *
 * @param permits a number of permits, or {@link Token#EXCLUSIVE} to rule them out
 */
public record LockSettings(@Nullable Duration waitTime, @Nullable Duration leaseTime, @Nullable Duration minHoldTime,
		@Nullable Duration maxHoldTime, boolean fenced, boolean shared, @Nullable Integer permits,
		@Nullable OnLost onLost, @Nullable Boolean holdUntilCommit, @Nullable Boolean refreshEntities,
		@Nullable Duration warnAfter) {

	/** The longest wait, which still fits in a count of nanoseconds. */
	static final Duration FOR_EVER = Duration.ofDays(36_500);

	static final LockSettings NONE = ofMode(null, false, null);

	static final LockSettings NO_WAIT = ofMode(Duration.ZERO, false, null);

	static final LockSettings READER = ofMode(null, true, null);

	static final LockSettings WRITER = ofMode(null, false, Token.EXCLUSIVE);

	static final LockSettings LEADER = new LockSettings(FOR_EVER, null, Duration.ZERO, null, true, false,
			Token.EXCLUSIVE, OnLost.LOG, false, false, Duration.ZERO);

	private static final Duration SHORTEST_LEASE = Duration.ofMillis(100);

	private static final Duration LONGEST = Duration.ofDays(3650);

	private static LockSettings ofMode(@Nullable Duration waitTime, boolean shared, @Nullable Integer permits) {
		return new LockSettings(waitTime, null, null, null, false, shared, permits, null, null, null, null);
	}

	static LockSettings of(LockRequest request) {
		return new LockSettings(request.getWaitTime(), request.getLeaseTime(), request.getMinHoldTime(),
				request.getMaxHoldTime(), request.isFenced(), request.isShared(), request.getPermits(), null, null,
				null, null);
	}

	/** Fills this layer's gaps from the one below. */
	LockSettings over(LockSettings below) {
		return new LockSettings(first(this.waitTime, below.waitTime), first(this.leaseTime, below.leaseTime),
				first(this.minHoldTime, below.minHoldTime), first(this.maxHoldTime, below.maxHoldTime),
				this.fenced || below.fenced, this.shared || below.shared, first(this.permits, below.permits),
				first(this.onLost, below.onLost), first(this.holdUntilCommit, below.holdUntilCommit),
				first(this.refreshEntities, below.refreshEntities), first(this.warnAfter, below.warnAfter));
	}

	/** Keeps what a leader takes from the defaults. */
	LockSettings leaseOnly() {
		return new LockSettings(null, this.leaseTime, null, null, false, false, null, null, null, null, null);
	}

	LockOptions resolve(String label) {
		Duration wait = Objects.requireNonNull(this.waitTime);
		if (wait.isNegative()) {
			throw new IllegalArgumentException("wait-time must be 0 or more, but is " + wait);
		}
		Terms terms = terms();
		// A permit limits work, and guards no data that a commit would publish.
		return new LockOptions((wait.compareTo(FOR_EVER) > 0) ? FOR_EVER : wait, terms, this.fenced,
				Objects.requireNonNull(this.onLost),
				Objects.requireNonNull(this.holdUntilCommit) && terms.limit() <= Token.UNLIMITED,
				Objects.requireNonNull(this.refreshEntities),
				checked("warn-after", Objects.requireNonNull(this.warnAfter), Duration.ZERO), label, false);
	}

	private Terms terms() {
		Duration lease = checked("lease-time", Objects.requireNonNull(this.leaseTime), SHORTEST_LEASE);
		Duration minHold = checked("min-hold-time", Objects.requireNonNullElse(this.minHoldTime, Duration.ZERO),
				Duration.ZERO);
		Duration maxHold = this.maxHoldTime;
		if (maxHold != null && checked("max-hold-time", maxHold, SHORTEST_LEASE).compareTo(minHold) < 0) {
			throw new IllegalArgumentException(
					"min-hold-time is " + minHold + ", which is more than max-hold-time, " + maxHold);
		}
		return new Terms((maxHold != null && maxHold.compareTo(lease) < 0) ? maxHold : lease, minHold, maxHold,
				Objects.requireNonNullElse(this.permits, this.shared ? Token.UNLIMITED : Token.EXCLUSIVE));
	}

	/** Returns the time if it is in range. The ceiling keeps all arithmetic exact. */
	public static Duration checked(String setting, Duration time, Duration least) {
		if (time.compareTo(least) < 0 || time.compareTo(LONGEST) > 0) {
			throw new IllegalArgumentException(
					setting + " must be from " + least.toMillis() + "ms to " + LONGEST.toDays() + "d, but is " + time
							+ ". A number with no unit means milliseconds; write 30s for seconds");
		}
		return time;
	}

	private static <T> @Nullable T first(@Nullable T preferred, @Nullable T otherwise) {
		return (preferred != null) ? preferred : otherwise;
	}

}
