package dev.distlock.internal.options;

import java.time.Duration;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import dev.distlock.LockRequest;
import dev.distlock.OnUnavailable;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.Assert;
import org.springframework.util.StringValueResolver;

/** Reads the options of a call, from its annotation or its request. */
public final class CallOverrides {

	private CallOverrides() {
	}

	public static Overrides of(LockRequest request) {
		return Overrides.NONE.with(Option.WAIT_TIME, request.getWaitTime())
			.with(Option.LEASE_TIME, request.getLeaseTime())
			.with(Option.MIN_HOLD_TIME, request.getMinHoldTime())
			.with(Option.MAX_HOLD_TIME, request.getMaxHoldTime())
			.withFlag(Option.SHARED, request.isShared())
			.with(Option.PERMITS, request.getPermits())
			.withFlag(Option.FENCED, request.isFenced())
			.withFlag(Option.GUARD_COMMIT, request.isGuardCommit())
			.withFlag(Option.MIN_HOLD_ONLY_ON_SUCCESS, request.isMinHoldOnlyOnSuccess())
			.with(Option.ON_LOST, request.getOnLost())
			.with(Option.HOLD_UNTIL_COMMIT, request.getHoldUntilCommit())
			.with(Option.FRESH_READS, request.getFreshReads())
			.with(Option.REFRESH_ENTITIES, request.getRefreshEntities())
			.with(Option.WARN_AFTER, request.getWarnAfter());
	}

	public static Overrides of(DistributedLock lock, StringValueResolver placeholders) {
		Assert.isTrue(lock.permits() >= 0, "permits must be 1 or more");
		return Overrides.NONE.with(Option.WAIT_TIME, time("waitTime", lock.waitTime(), placeholders))
			.with(Option.LEASE_TIME, time("leaseTime", lock.leaseTime(), placeholders))
			.with(Option.MIN_HOLD_TIME, time("minHoldTime", lock.minHoldTime(), placeholders))
			.with(Option.MAX_HOLD_TIME, time("maxHoldTime", lock.maxHoldTime(), placeholders))
			.withFlag(Option.SHARED, lock.mode() == LockMode.SHARED)
			.with(Option.PERMITS, (lock.permits() > 0) ? lock.permits() : null)
			.withFlag(Option.FENCED, lock.fenced())
			.withFlag(Option.GUARD_COMMIT, lock.guardCommit())
			.with(Option.FRESH_READS, lock.freshReads() ? null : false)
			.withFlag(Option.MIN_HOLD_ONLY_ON_SUCCESS, lock.minHoldOnlyOnSuccess())
			.with(Option.ON_UNAVAILABLE,
					(lock.onUnavailable() == OnUnavailable.PROCEED) ? OnUnavailable.PROCEED : null);
	}

	private static @Nullable Duration time(String attribute, String value, StringValueResolver placeholders) {
		String text = placeholders.resolveStringValue(value);
		try {
			return (text == null || text.isBlank()) ? null : DurationStyle.detectAndParse(text.strip());
		}
		catch (IllegalArgumentException ex) {
			throw new IllegalArgumentException(attribute + " is '" + text + "'. Write a time such as 30s or PT30S", ex);
		}
	}

}
