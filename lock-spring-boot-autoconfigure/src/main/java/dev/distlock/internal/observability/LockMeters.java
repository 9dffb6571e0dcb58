package dev.distlock.internal.observability;

import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;

import dev.distlock.LockAdmin;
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

	private final LockAdmin admin;

	public LockMeters(MeterRegistry registry, LockAdmin admin) {
		this.registry = registry;
		this.admin = admin;
	}

	@Override
	public Consumer<Outcome> waiting(LockPlan lock) {
		Meters meters = of(lock);
		long start = System.nanoTime();
		meters.waiters.incrementAndGet();
		return (outcome) -> {
			meters.waiters.decrementAndGet();
			meters.waits.computeIfAbsent(outcome, meters::waitTimer)
				.record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
			meters.count(outcome);
		};
	}

	@Override
	public void released(LockPlan lock, Duration held) {
		of(lock).holds.record(held);
	}

	@Override
	public void lost(LockPlan lock, Duration held) {
		of(lock).count(Outcome.LOST);
	}

	@Override
	public void renewalFailed(LockPlan lock) {
		of(lock).failedRenewals.increment();
	}

	private Meters of(LockPlan lock) {
		String label = lock.options().label();
		boolean room = this.byLabel.containsKey(label) || this.byLabel.size() < MAX_LABELS;
		return this.byLabel.computeIfAbsent(room ? label : "other", Meters::new);
	}

	private final class Meters {

		final AtomicInteger waiters = new AtomicInteger();

		final Map<Outcome, Timer> waits = new ConcurrentHashMap<>();

		final Timer holds;

		final Counter failedRenewals;

		private final Map<Outcome, Counter> outcomes = new EnumMap<>(Outcome.class);

		private final MeterRegistry registry = LockMeters.this.registry;

		private final String label;

		Meters(String label) {
			this.label = label;
			// Boot 3.5's Micrometer has no overloads that take Tags.
			Iterable<Tag> tags = Tags.of("lock", label);
			this.holds = this.registry.timer("distlock.hold", tags);
			this.failedRenewals = this.registry.counter("distlock.renewals.failed", tags);
			// From zero, so that an alert sees the first of each.
			Stream.of(Outcome.values())
				.forEach((outcome) -> this.outcomes.put(outcome,
						this.registry.counter("distlock.outcomes", "lock", label, "outcome", outcome.tag())));
			Gauge.builder("distlock.waiters", this.waiters::get).tags(tags).register(this.registry);
			Gauge.builder("distlock.holders", () -> held().count()).tags(tags).register(this.registry);
			TimeGauge
				.builder("distlock.hold.longest", () -> held().mapToLong((it) -> it.age().toMillis()).max().orElse(0),
						TimeUnit.MILLISECONDS)
				.tags(tags)
				.register(this.registry);
		}

		Timer waitTimer(Outcome outcome) {
			return this.registry.timer("distlock.wait", "lock", this.label, "outcome", outcome.tag());
		}

		void count(Outcome outcome) {
			Objects.requireNonNull(this.outcomes.get(outcome)).increment();
		}

		private Stream<LockAdmin.LocalHold> held() {
			return LockMeters.this.admin.heldHere()
				.stream()
				.filter((hold) -> this.label
					.equals(LockMeters.this.byLabel.containsKey(hold.lock()) ? hold.lock() : "other"));
		}

	}

}
