package dev.distlock.internal.lease;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;

import dev.distlock.internal.support.Threads;
import org.jspecify.annotations.Nullable;

import org.springframework.util.function.SingletonSupplier;

/**
 * The threads that run users' code. Such code may block, so each kind has a bounded pool
 * of its own, and a full one delays only its own kind. A queue has at most one task for
 * each call or listener that the application has made.
 */
public final class Callbacks {

	private static final int THREADS = 200;

	private final Executor losses = Threads.growingPool("loss", THREADS);

	private final Executor listeners = Threads.growingPool("listener", THREADS);

	/** The position of the lane that a thread is running a task of. */
	@SuppressWarnings("ThreadLocalUsage")
	private final ThreadLocal<@Nullable Integer> current = new ThreadLocal<>();

	private final List<Lane> lanes = List.of(lane(0), lane(1), lane(2));

	private final Supplier<Lane> outermost;

	/** The application's executor, if it has one for locked work, is looked up late. */
	public Callbacks(Supplier<Optional<Executor>> replacement) {
		this.outermost = SingletonSupplier.of(() -> replacement.get().map(this::workingOn).orElse(this.lanes.get(0)));
	}

	/** Returns the pool that cancels publishers whose lock was lost. */
	public Executor losses() {
		return this.losses;
	}

	Executor listeners() {
		return this.listeners;
	}

	/**
	 * Returns where to continue a call that this thread makes. That is never the thread's
	 * own lane: it may wait for the call, and so keep the very thread that the call
	 * needs.
	 */
	public Lane forCaller() {
		Integer own = this.current.get();
		return (own != null) ? this.lanes.get(1 + own % 2) : this.outermost.get();
	}

	private Lane lane(int position) {
		Function<String, Executor> pools = (job) -> {
			Executor pool = Threads.growingPool(job, THREADS);
			return (task) -> pool.execute(() -> runIn(position, task));
		};
		return new Lane(pools.apply("async"), pools.apply("result"), pools.apply("refusal"));
	}

	/**
	 * Goes through our pool, since the application's may block or run a task in its
	 * caller.
	 */
	private Lane workingOn(Executor own) {
		Lane first = this.lanes.get(0);
		return new Lane((task) -> first.work().execute(() -> {
			try {
				own.execute(() -> runIn(0, task));
			}
			catch (RejectedExecutionException full) {
				// The lock is held by now, and only the task would release it.
				task.run();
			}
		}), first.results(), first.refusals());
	}

	private void runIn(int position, Runnable task) {
		this.current.set(position);
		try {
			task.run();
		}
		finally {
			this.current.remove();
		}
	}

	/**
	 * Where a call goes on.
	 *
	 * @param work once it has its lock
	 * @param results once it has released it
	 * @param refusals if its time has run out, and for its fallback
	 */
	public record Lane(Executor work, Executor results, Executor refusals) {

		public Lane within(Trace trace) {
			return new Lane(trace.around(this.work), trace.around(this.results), trace.around(this.refusals));
		}

	}

}
