package dev.distlock.internal.support;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The monotonic clock, and short tasks on it. Times are in nanoseconds. */
public interface Timer {

	long now();

	/** The task must not block. After {@link #close()} it never runs. */
	Future<?> schedule(long delay, Runnable task);

	void close();

	static Timer system() {
		ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(1, Threads.named("timer"),
				new ThreadPoolExecutor.DiscardPolicy());
		thread.setRemoveOnCancelPolicy(true);
		// With an earlier task always due, scheduling a renewal does not wake the thread.
		thread.scheduleWithFixedDelay(() -> {
		}, 1, 1, TimeUnit.SECONDS);
		return new Timer() {

			@Override
			public long now() {
				return System.nanoTime();
			}

			@Override
			public Future<?> schedule(long delay, Runnable task) {
				return thread.schedule(task, delay, TimeUnit.NANOSECONDS);
			}

			@Override
			public void close() {
				thread.shutdownNow();
			}

		};
	}

}
