package dev.distlock.internal.lease;

import java.util.ArrayList;
import java.util.List;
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

	static Trace current() {
		return new Trace(ANY.getCurrentObservation(), currentId());
	}

	Executor around(Executor executor) {
		return (task) -> executor.execute(() -> run(task));
	}

	/** Runs the task inside the trace, or outside it if a handler fails. */
	public void run(Runnable task) {
		List<Runnable> exits = new ArrayList<>(2);
		Observers.guarded(() -> {
			if (this.observation != null) {
				exits.add(this.observation.openScope()::close);
			}
			if (this.id != null && currentId() == null) {
				exits.add(0, MDC.putCloseable(ID, this.id)::close);
			}
		});
		try {
			task.run();
		}
		finally {
			exits.forEach(Observers::guarded);
		}
	}

}
