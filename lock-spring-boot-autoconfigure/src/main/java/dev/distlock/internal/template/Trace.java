package dev.distlock.internal.template;

import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * A caller's place in a trace, which its work keeps on other threads.
 *
 * @param id the trace id in the caller's log lines
 */
public record Trace(@Nullable Observation observation, @Nullable String id) {

	private static final System.Logger LOG = System.getLogger(Trace.class.getName());

	/** Where Micrometer Tracing puts the id, and Boot's log pattern reads it. */
	private static final String MDC_KEY = "traceId";

	/** All registries share one current observation. */
	private static final ObservationRegistry ANY_REGISTRY = ObservationRegistry.create();

	private static final AtomicBoolean WARNED = new AtomicBoolean();

	public static @Nullable String currentId() {
		return MDC.get(MDC_KEY);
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
		runOrLog(() -> {
			if (this.observation != null) {
				exits.push(this.observation.openScope()::close);
			}
			if (this.id != null && currentId() == null) {
				exits.push(MDC.putCloseable(MDC_KEY, this.id)::close);
			}
		});
		try {
			return step.run();
		}
		finally {
			exits.forEach(Trace::runOrLog);
		}
	}

	private static void runOrLog(Runnable handlers) {
		try {
			handlers.run();
		}
		catch (Throwable ex) {
			LOG.log(WARNED.getAndSet(true) ? Level.DEBUG : Level.WARNING, "A lock's observation failed", ex);
		}
	}

}
