package dev.distlock.internal.options;

import java.time.Duration;
import java.util.function.Consumer;

import dev.distlock.LockRequest;
import dev.distlock.OnLost;
import dev.distlock.OnUnavailable;
import org.jspecify.annotations.Nullable;

/**
 * What one source says about a lock. Each option is null where the source leaves it open,
 * and has the same name in the annotation, the request and the settings.
 *
 * @param permits wins over {@code shared}
 * @param warnAfter zero for never
 * @param purpose not an option: the library sets it for its special kinds of call
 */
public record Overrides(@Nullable Duration waitTime, @Nullable Duration leaseTime, @Nullable Duration minHoldTime,
		@Nullable Boolean minHoldOnlyOnSuccess, @Nullable Duration maxHoldTime, @Nullable Boolean shared,
		@Nullable Integer permits, @Nullable Boolean fenced, @Nullable Boolean guardCommit, @Nullable OnLost onLost,
		@Nullable OnUnavailable onUnavailable, @Nullable Boolean holdUntilCommit, @Nullable Boolean freshReads,
		@Nullable Boolean refreshEntities, @Nullable Duration warnAfter, @Nullable Purpose purpose) {

	public static final Overrides NONE = new Builder().build();

	public static Overrides of(Consumer<Builder> values) {
		Builder builder = new Builder();
		values.accept(builder);
		return builder.build();
	}

	public static Overrides of(LockRequest request) {
		return of((set) -> {
			set.waitTime = request.getWaitTime();
			set.leaseTime = request.getLeaseTime();
			set.minHoldTime = request.getMinHoldTime();
			set.minHoldOnlyOnSuccess = trueOrOpen(request.isMinHoldOnlyOnSuccess());
			set.maxHoldTime = request.getMaxHoldTime();
			// A request with permits calls itself shared, but it is not a reader.
			set.shared = trueOrOpen(request.isShared() && request.getPermits() == null);
			set.permits = request.getPermits();
			set.fenced = trueOrOpen(request.isFenced());
			set.guardCommit = trueOrOpen(request.isGuardCommit());
			set.onLost = request.getOnLost();
			set.holdUntilCommit = request.getHoldUntilCommit();
			set.freshReads = request.getFreshReads();
			set.refreshEntities = request.getRefreshEntities();
			set.warnAfter = request.getWarnAfter();
		});
	}

	/** For a source that cannot tell "false" from "not set". */
	public static @Nullable Boolean trueOrOpen(boolean flag) {
		return flag ? true : null;
	}

	/** Returns a copy with the given values. A null value changes nothing. */
	public Overrides with(Consumer<Builder> values) {
		return of(values).over(this);
	}

	/** Fills the gaps from the source below. */
	public Overrides over(Overrides below) {
		return new Overrides(or(this.waitTime, below.waitTime), or(this.leaseTime, below.leaseTime),
				or(this.minHoldTime, below.minHoldTime), or(this.minHoldOnlyOnSuccess, below.minHoldOnlyOnSuccess),
				or(this.maxHoldTime, below.maxHoldTime), or(this.shared, below.shared), or(this.permits, below.permits),
				or(this.fenced, below.fenced), or(this.guardCommit, below.guardCommit), or(this.onLost, below.onLost),
				or(this.onUnavailable, below.onUnavailable), or(this.holdUntilCommit, below.holdUntilCommit),
				or(this.freshReads, below.freshReads), or(this.refreshEntities, below.refreshEntities),
				or(this.warnAfter, below.warnAfter), or(this.purpose, below.purpose));
	}

	private static <T> @Nullable T or(@Nullable T value, @Nullable T fallback) {
		return (value != null) ? value : fallback;
	}

	/** Lets a source name just the options that it sets. */
	public static final class Builder {

		public @Nullable Duration waitTime;

		public @Nullable Duration leaseTime;

		public @Nullable Duration minHoldTime;

		public @Nullable Boolean minHoldOnlyOnSuccess;

		public @Nullable Duration maxHoldTime;

		public @Nullable Boolean shared;

		public @Nullable Integer permits;

		public @Nullable Boolean fenced;

		public @Nullable Boolean guardCommit;

		public @Nullable OnLost onLost;

		public @Nullable OnUnavailable onUnavailable;

		public @Nullable Boolean holdUntilCommit;

		public @Nullable Boolean freshReads;

		public @Nullable Boolean refreshEntities;

		public @Nullable Duration warnAfter;

		public @Nullable Purpose purpose;

		private Overrides build() {
			return new Overrides(this.waitTime, this.leaseTime, this.minHoldTime, this.minHoldOnlyOnSuccess,
					this.maxHoldTime, this.shared, this.permits, this.fenced, this.guardCommit, this.onLost,
					this.onUnavailable, this.holdUntilCommit, this.freshReads, this.refreshEntities, this.warnAfter,
					this.purpose);
		}

	}

}
