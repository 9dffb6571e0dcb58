package dev.distlock.internal.template;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;

import dev.distlock.internal.lease.ObservedCaller;
import dev.distlock.internal.lease.Observers;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * A caller's place in a trace, which its work keeps on other threads.
 *
 * @param id the trace id in the caller's log lines
 */
record Trace(@Nullable Observation observation, @Nullable String id) {

	/** All registries share one current observation. */
	private static final ObservationRegistry ANY_REGISTRY = ObservationRegistry.create();

	private static @Nullable String currentId() {
		return MDC.get(ObservedCaller.TRACE_ID);
	}

	static Trace current() {
		return new Trace(ANY_REGISTRY.getCurrentObservation(), currentId());
	}

	Executor around(Executor executor) {
		return (task) -> executor.execute(() -> call(() -> {
			task.run();
			return true;
		}));
	}

	/** Runs the step inside the trace, or outside it if an observation handler fails. */
	<T, E extends Throwable> T call(Step<T, E> step) throws E {
		Deque<Runnable> exits = new ArrayDeque<>(2);
		Observers.runOrLog(() -> {
			if (this.observation != null) {
				exits.push(this.observation.openScope()::close);
			}
			if (this.id != null && currentId() == null) {
				exits.push(MDC.putCloseable(ObservedCaller.TRACE_ID, this.id)::close);
			}
		});
		try {
			return step.run();
		}
		finally {
			exits.forEach(Observers::runOrLog);
		}
	}

}
