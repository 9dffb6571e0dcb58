package dev.distlock.internal.lease;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * A caller's place in a trace, which its work keeps on other threads.
 *
 * @param id as the caller's log lines have it
 */
public record Trace(@Nullable Observation observation, @Nullable String id) {

	/** Where Micrometer Tracing puts it, and Boot's log pattern reads it. */
	private static final String ID = "traceId";

	/** All registries share one current observation. */
	private static final ObservationRegistry ANY = ObservationRegistry.create();

	static @Nullable String currentId() {
		return MDC.get(ID);
	}

	public static Trace current() {
		return new Trace(ANY.getCurrentObservation(), currentId());
	}

	Executor around(Executor executor) {
		return (task) -> executor.execute(() -> call(() -> {
			task.run();
			return true;
		}));
	}

	/** Runs the step inside the trace, or outside it if a handler fails. */
	public <T, E extends Throwable> T call(Step<T, E> step) throws E {
		Deque<Runnable> exits = new ArrayDeque<>(2);
		Observers.guarded(() -> {
			if (this.observation != null) {
				exits.push(this.observation.openScope()::close);
			}
			if (this.id != null && currentId() == null) {
				exits.push(MDC.putCloseable(ID, this.id)::close);
			}
		});
		try {
			return step.run();
		}
		finally {
			exits.forEach(Observers::guarded);
		}
	}

	/** What runs inside a trace. */
	@FunctionalInterface
	public interface Step<T, E extends Throwable> {

		T run() throws E;

	}

}
