package dev.distlock.internal.aop;

import java.time.Duration;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.options.Overrides;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.Assert;
import org.springframework.util.StringValueResolver;

/** Reads the options of an annotation. */
public final class CallOverrides {

	private CallOverrides() {
	}

	public static Overrides of(DistributedLock lock, StringValueResolver placeholders) {
		Assert.isTrue(lock.permits() >= 0, "permits must be 1 or more");
		return Overrides.of((set) -> {
			set.waitTime = time("waitTime", lock.waitTime(), placeholders);
			set.leaseTime = time("leaseTime", lock.leaseTime(), placeholders);
			set.minHoldTime = time("minHoldTime", lock.minHoldTime(), placeholders);
			set.minHoldOnlyOnSuccess = Overrides.trueOrOpen(lock.minHoldOnlyOnSuccess());
			set.maxHoldTime = time("maxHoldTime", lock.maxHoldTime(), placeholders);
			set.shared = Overrides.trueOrOpen(lock.mode() == LockMode.SHARED);
			set.permits = (lock.permits() > 0) ? lock.permits() : null;
			set.fenced = Overrides.trueOrOpen(lock.fenced());
			set.guardCommit = Overrides.trueOrOpen(lock.guardCommit());
			set.onUnavailable = (lock.onUnavailable() == OnUnavailable.PROCEED) ? OnUnavailable.PROCEED : null;
			set.freshReads = lock.freshReads() ? null : false;
		});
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
