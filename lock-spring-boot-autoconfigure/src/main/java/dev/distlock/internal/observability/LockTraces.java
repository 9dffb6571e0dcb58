package dev.distlock.internal.observability;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

import dev.distlock.internal.lease.LockObserver;
import dev.distlock.internal.lease.Outcome;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Threads;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;

/** Puts each wait in the caller's trace. */
public final class LockTraces implements LockObserver {

	/** A handler may block, which the timer and the client's threads must not. */
	private final Executor handlers = Threads.lossy("trace");

	private final ObservationRegistry registry;

	public LockTraces(ObservationRegistry registry) {
		this.registry = registry;
	}

	/**
	 * The label is of high cardinality here, as only {@link LockMeters} caps its values.
	 */
	@Override
	public Consumer<Outcome> waiting(LockPlan lock) {
		Thread caller = Thread.currentThread();
		Observation wait = Observation.createNotStarted("distlock.acquire", this.registry)
			.highCardinalityKeyValue("lock", lock.options().label())
			.start();
		return (outcome) -> {
			wait.highCardinalityKeyValue("outcome", outcome.tag());
			CompletableFuture.runAsync(wait::stop,
					caller.equals(Thread.currentThread()) ? Runnable::run : this.handlers);
		};
	}

}
