package dev.distlock.internal.observability;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;

import dev.distlock.internal.engine.LockEngine;

/** Counts this instance's holds for the gauges, of which one scrape reads hundreds. */
final class HoldCounts {

	/** With more holds than this, the counts are reused for a second. */
	private static final int FEW = 100;

	private static final Count NONE = new Count(0, 0, Duration.ZERO);

	private final LockEngine engine;

	private final UnaryOperator<String> tagOf;

	/** This object's monitor guards the fields from here on. */
	private final Map<String, Count> byTag = new HashMap<>();

	private long validUntil;

	HoldCounts(LockEngine engine, UnaryOperator<String> tagOf) {
		this.engine = engine;
		this.tagOf = tagOf;
		this.validUntil = engine.timer().now();
	}

	synchronized Count of(String tag) {
		if (this.engine.timer().now() - this.validUntil >= 0) {
			this.byTag.clear();
			this.engine.forEachHold((key, id, caller) -> this.byTag.merge(this.tagOf.apply(caller.label()),
					caller.isLeader() ? new Count(1, 1, Duration.ZERO) : new Count(1, 0, caller.age()), Count::plus));
			boolean many = this.byTag.values().stream().mapToInt(Count::holders).sum() > FEW;
			this.validUntil = this.engine.timer().now() + (many ? TimeUnit.SECONDS.toNanos(1) : 0);
		}
		return this.byTag.getOrDefault(tag, NONE);
	}

	/** A leader's hold does not count towards {@code longest}. */
	record Count(int holders, int leaders, Duration longest) {

		Count plus(Count other) {
			return new Count(this.holders + other.holders, this.leaders + other.leaders,
					(this.longest.compareTo(other.longest) > 0) ? this.longest : other.longest);
		}

	}

}
