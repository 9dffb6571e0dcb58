package dev.distlock.internal.observability;

import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.lease.LockObserver;
import dev.distlock.internal.lease.Outcome;
import dev.distlock.internal.options.LockPlan;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;

/** Records locks in a Micrometer registry. The meters' names and tags are API. */
public final class LockMeters implements LockObserver {

	/** A name can come from user input, and a registry never forgets a tag. */
	private static final int MAX_LABELS = 200;

	private final Map<String, Meters> byLabel = new ConcurrentHashMap<>();

	private final MeterRegistry registry;

	private final HoldCounts counts;

	public LockMeters(MeterRegistry registry, LockEngine engine) {
		this.registry = registry;
		this.counts = new HoldCounts(engine, (label) -> this.byLabel.containsKey(label) ? label : "other");
	}

	@Override
	public Call waiting(LockPlan lock) {
		return new MeteredCall(of(lock), lock.options().leader());
	}

	private Meters of(LockPlan lock) {
		String label = lock.options().label();
		boolean fits = this.byLabel.containsKey(label) || this.byLabel.size() < MAX_LABELS;
		return this.byLabel.computeIfAbsent(fits ? label : "other", Meters::new);
	}

	private static final class MeteredCall implements Call {

		private final long start = System.nanoTime();

		private final Meters meters;

		/** What this call adds to the gauge. A leader's standby is not counted. */
		private final int waiters;

		MeteredCall(Meters meters, boolean leader) {
			this.meters = meters;
			this.waiters = leader ? 0 : 1;
			meters.waiters.addAndGet(this.waiters);
			if (leader) {
				meters.showLeader();
			}
		}

		@Override
		public void ended(Outcome outcome) {
			this.meters.waiters.addAndGet(-this.waiters);
			this.meters.waits.computeIfAbsent(outcome, this.meters::waitTimer)
				.record(System.nanoTime() - this.start, TimeUnit.NANOSECONDS);
			this.meters.count(outcome);
		}

		@Override
		public void released(Duration held) {
			this.meters.holds.record(held);
		}

		@Override
		public void lost(Duration held) {
			this.meters.count(Outcome.LOST);
		}

		@Override
		public void renewalFailed() {
			this.meters.failedRenewals.increment();
		}

		@Override
		public void deadlocked() {
			this.meters.deadlocks.increment();
		}

	}

	private final class Meters {

		final AtomicInteger waiters = new AtomicInteger();

		final Map<Outcome, Timer> waits = new ConcurrentHashMap<>();

		final Timer holds;

		final Counter failedRenewals;

		final Counter deadlocks;

		private final Map<Outcome, Counter> outcomes = new EnumMap<>(Outcome.class);

		private final MeterRegistry registry = LockMeters.this.registry;

		private final String label;

		Meters(String label) {
			this.label = label;
			// Boot 3.5's Micrometer has no overloads that take Tags.
			Iterable<Tag> tags = Tags.of("lock", label);
			this.holds = this.registry.timer("distlock.hold", tags);
			this.failedRenewals = this.registry.counter("distlock.renewals.failed", tags);
			this.deadlocks = this.registry.counter("distlock.deadlocks", tags);
			// Registered at zero, so that an alert on an increase sees the first event.
			Stream.of(Outcome.values())
				.forEach((outcome) -> this.outcomes.put(outcome,
						this.registry.counter("distlock.outcomes", "lock", label, "outcome", outcome.tag())));
			Gauge.builder("distlock.waiters", this.waiters::get).tags(tags).register(this.registry);
			Gauge.builder("distlock.holders", () -> held().holders()).tags(tags).register(this.registry);
			TimeGauge.builder("distlock.hold.longest", () -> held().longest().toMillis(), TimeUnit.MILLISECONDS)
				.tags(tags)
				.register(this.registry);
		}

		/**
		 * Calling this again is harmless: the registry keeps the first gauge of a name.
		 */
		void showLeader() {
			Gauge.builder("distlock.leader", () -> held().leaders()).tag("lock", this.label).register(this.registry);
		}

		Timer waitTimer(Outcome outcome) {
			return this.registry.timer("distlock.wait", "lock", this.label, "outcome", outcome.tag());
		}

		void count(Outcome outcome) {
			Objects.requireNonNull(this.outcomes.get(outcome)).increment();
		}

		private HoldCounts.Count held() {
			return LockMeters.this.counts.of(this.label);
		}

	}

}
