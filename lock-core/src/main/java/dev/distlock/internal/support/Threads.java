package dev.distlock.internal.support;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

import org.jspecify.annotations.Nullable;

/** The library's threads: named daemons that have the application's class loader. */
public final class Threads {

	private static final AtomicInteger NUMBER = new AtomicInteger();

	private Threads() {
	}

	public static ThreadFactory named(String job) {
		return named(job, Thread.currentThread().getContextClassLoader());
	}

	static ThreadFactory named(String job, ClassLoader loader) {
		return (task) -> {
			Thread thread = new Thread(null, task, "distlock-" + job + "-" + NUMBER.incrementAndGet(), 0, false);
			thread.setDaemon(true);
			thread.setContextClassLoader(loader);
			return thread;
		};
	}

	/** Gives a thread that is ending half a second to do so. */
	public static void awaitBriefly(@Nullable Thread thread) {
		try {
			if (thread != null) {
				thread.join(500);
			}
		}
		catch (InterruptedException ex) {
			Thread.currentThread().interrupt();
		}
	}

	/** Returns a pool that has no threads while it is idle. */
	public static ExecutorService pool(String job, int size) {
		return pool(job, size, Integer.MAX_VALUE);
	}

	/** As {@link #pool(String, int)}, but it rejects a task once that many are queued. */
	public static ExecutorService pool(String job, int size, int queued) {
		ThreadPoolExecutor pool = new ThreadPoolExecutor(size, size, 5, TimeUnit.SECONDS,
				new LinkedBlockingQueue<>(queued), named(job));
		pool.allowCoreThreadTimeOut(true);
		return pool;
	}

	/**
	 * As {@link #pool}, but it starts a thread only when none is idle. Tasks queue once
	 * that many threads are busy.
	 */
	public static Executor growingPool(String job, int most) {
		HandOver queue = new HandOver();
		return new ThreadPoolExecutor(0, most, 5, TimeUnit.SECONDS, queue, named(job), (task, pool) -> queue.put(task));
	}

	/** Returns one thread that drops what it cannot keep up with. */
	public static Executor lossy(String job) {
		return lossy(named(job));
	}

	static Executor lossy(ThreadFactory thread) {
		return new ThreadPoolExecutor(0, 1, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(100_000), thread,
				new ThreadPoolExecutor.DiscardPolicy());
	}

	/** Declines a task that no thread waits for, which makes the pool grow. */
	private static final class HandOver extends LinkedTransferQueue<Runnable> {

		private static final long serialVersionUID = 1L;

		@Override
		public boolean offer(Runnable task) {
			return tryTransfer(task);
		}

		@Override
		public void put(Runnable task) {
			super.offer(task);
		}

	}

}
