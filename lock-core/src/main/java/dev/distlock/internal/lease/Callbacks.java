package dev.distlock.internal.lease;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

import dev.distlock.internal.support.Threads;
import org.jspecify.annotations.Nullable;

/**
 * The threads that run the application's code. That code may block, so each kind of task
 * has a bounded pool of its own, and a full pool delays no other kind. An idle pool has
 * no threads.
 */
public final class Callbacks {

	private static final int THREADS = 200;

	private final Executor losses = Threads.growingPool("loss", THREADS);

	private final Executor listeners = Threads.growingPool("listener", THREADS);

	/**
	 * Lane 0 serves the application's threads. Nested calls alternate between 1 and 2.
	 */
	private final List<Lane> lanes = List.of(newLane(0), newLane(1), newLane(2));

	/** The index of the lane whose task this thread is running. */
	@SuppressWarnings("ThreadLocalUsage")
	private final ThreadLocal<@Nullable Integer> currentLane = new ThreadLocal<>();

	private final Supplier<Optional<Executor>> customExecutor;

	/** Lane 0, with the custom executor if there is one. Null until the first call. */
	private volatile @Nullable Lane outermost;

	/**
	 * The supplier gives the application's own executor for locked work, if it has one.
	 */
	public Callbacks(Supplier<Optional<Executor>> customExecutor) {
		this.customExecutor = customExecutor;
	}

	/** Returns the pool that cancels publishers whose lock was lost. */
	public Executor losses() {
		return this.losses;
	}

	/** Returns the pool for {@code onLost} listeners. */
	Executor listeners() {
		return this.listeners;
	}

	/**
	 * Returns the pools on which to continue a call that this thread makes. They are
	 * never the thread's own: callers that block could then use up the threads that their
	 * calls need.
	 */
	public Lane forCaller() {
		Integer own = this.currentLane.get();
		if (own != null) {
			return this.lanes.get((own == 1) ? 2 : 1);
		}
		Lane lane = this.outermost;
		if (lane == null) {
			lane = this.customExecutor.get().map(this::outermostWith).orElse(this.lanes.get(0));
			this.outermost = lane;
		}
		return lane;
	}

	private Lane newLane(int index) {
		return new Lane(newPool("async", index), newPool("result", index), newPool("refusal", index));
	}

	private Executor newPool(String job, int lane) {
		Executor pool = Threads.growingPool(job, THREADS);
		return (task) -> pool.execute(() -> runIn(lane, task));
	}

	/**
	 * Work is submitted from our pool, since the custom executor may block its caller, or
	 * run the task on the caller's thread.
	 */
	private Lane outermostWith(Executor custom) {
		Lane ours = this.lanes.get(0);
		return new Lane((task) -> ours.work().execute(() -> {
			try {
				custom.execute(() -> runIn(0, task));
			}
			catch (RejectedExecutionException full) {
				// The lock is held by now, and only the task would release it.
				task.run();
			}
		}), ours.results(), ours.refusals());
	}

	private void runIn(int lane, Runnable task) {
		this.currentLane.set(lane);
		try {
			task.run();
		}
		finally {
			this.currentLane.remove();
		}
	}

	/**
	 * The pools on which one asynchronous call continues.
	 *
	 * @param work runs the work, once the call has its lock
	 * @param results delivers the result, once the lock is released
	 * @param refusals delivers the failure to get the lock, or runs the fallback
	 */
	public record Lane(Executor work, Executor results, Executor refusals) {
	}

}
