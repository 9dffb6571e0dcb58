package dev.distlock.internal.observability;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

import dev.distlock.internal.lease.LockObserver;
import dev.distlock.internal.lease.Outcome;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Threads;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;

/** Puts each wait and each hold in the caller's trace. */
public final class LockTraces implements LockObserver {

	private static final int MAX_KEYS = 10;

	/**
	 * An observation handler may block, so it cannot run on the timer's or a client's
	 * thread.
	 */
	private final Executor handlers = Threads.lossy("trace");

	private final ObservationRegistry registry;

	public LockTraces(ObservationRegistry registry) {
		this.registry = registry;
	}

	/** A leader's spans would last for days, and be counted as long tasks. */
	@Override
	public Call waiting(LockPlan lock) {
		return lock.options().leader() ? (outcome) -> {
		} : new Spans(lock);
	}

	private final class Spans implements Call {

		private final Thread caller = Thread.currentThread();

		private final @Nullable Observation parent = LockTraces.this.registry.getCurrentObservation();

		private final LockPlan lock;

		private final Observation wait;

		/** Completes once the hold's span has started. */
		private final CompletableFuture<Observation> hold = new CompletableFuture<>();

		private volatile boolean lost;

		Spans(LockPlan lock) {
			this.lock = lock;
			this.wait = span("distlock.acquire").start();
		}

		/**
		 * The label is of high cardinality here, as only {@link LockMeters} caps its
		 * values.
		 */
		private Observation span(String name) {
			return Observation.createNotStarted(name, LockTraces.this.registry)
				.highCardinalityKeyValue("lock", this.lock.options().label());
		}

		@Override
		public void ended(Outcome outcome) {
			this.wait.highCardinalityKeyValue("outcome", outcome.tag());
			CompletableFuture.runAsync(this.wait::stop, executor());
			if (outcome == Outcome.ACQUIRED) {
				// A tracer prefers the thread's current span to the given parent. If this
				// thread serves another request by now, start the span on a clean thread.
				boolean inParent = Objects.equals(LockTraces.this.registry.getCurrentObservation(), this.parent);
				this.hold.completeAsync(this::startHold, inParent ? executor() : LockTraces.this.handlers);
			}
		}

		/** The name {@code distlock.hold} would make a second timer of that name. */
		private Observation startHold() {
			List<String> keys = this.lock.keys();

			return span("distlock.held").parentObservation(Objects.requireNonNullElse(this.parent, this.wait))
				.highCardinalityKeyValue("key", String.join(", ", keys.subList(0, Math.min(MAX_KEYS, keys.size()))))
				.start();
		}

		@Override
		public void lost(Duration held) {
			this.lost = true;
		}

		@Override
		public void released(Duration held) {
			this.hold.thenAcceptAsync(
					(span) -> span.highCardinalityKeyValue("outcome", this.lost ? "lost" : "released").stop(),
					executor());
		}

		private Executor executor() {
			return this.caller.equals(Thread.currentThread()) ? Runnable::run : LockTraces.this.handlers;
		}

	}

}
