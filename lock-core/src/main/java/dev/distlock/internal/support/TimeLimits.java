package dev.distlock.internal.support;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Time limits on a thread of our own. {@code CompletableFuture} keeps its own on one
 * thread for the whole JVM, which any application code can block. The engine's timer
 * would not do either: it drops its tasks at shutdown, and a limit must still end a wait.
 */
public final class TimeLimits {

	private static final ScheduledThreadPoolExecutor THREAD = new ScheduledThreadPoolExecutor(1,
			Threads.named("limits", TimeLimits.class.getClassLoader()));

	private static final long TICK = TimeUnit.MILLISECONDS.toNanos(100);

	private static final AtomicBoolean TICKING = new AtomicBoolean();

	static {
		THREAD.setRemoveOnCancelPolicy(true);
		THREAD.setKeepAliveTime(5, TimeUnit.SECONDS);
		THREAD.allowCoreThreadTimeOut(true);
	}

	private TimeLimits() {
	}

	/** Returns the future, which now completes with true at the limit. */
	public static CompletableFuture<Boolean> completeAfter(long nanos, CompletableFuture<Boolean> future) {
		return unlessDone(future, nanos, () -> future.complete(true));
	}

	/** Blocks until the future has ended in any way, or the limit has passed. */
	public static void awaitEnd(CompletableFuture<?> future, long nanos) {
		Waits.join(completeAfter(nanos, future.handle((result, failure) -> true)));
	}

	/** Runs the task, which must not block, if the future is still open by then. */
	public static <T> CompletableFuture<T> unlessDone(CompletableFuture<T> future, long nanos, Runnable task) {
		if (!future.isDone()) {
			tick();
			Future<?> alarm = THREAD.schedule(task, nanos, TimeUnit.NANOSECONDS);
			future.handle((result, failure) -> alarm.cancel(false));
		}
		return future;
	}

	/**
	 * With an earlier task due, setting an alarm does not wake the thread. It does not
	 * repeat, so that an idle thread still ends.
	 */
	private static void tick() {
		if (!TICKING.get() && TICKING.compareAndSet(false, true)) {
			after(TICK, () -> TICKING.set(false));
		}
	}

	/** Runs the task, which must not block, after that time. */
	public static void after(long nanos, Runnable task) {
		THREAD.schedule(task, nanos, TimeUnit.NANOSECONDS);
	}

}
