package dev.distlock.internal.store;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The library's threads: named daemons that have the application's class loader. */
public final class Threads {

	private static final AtomicInteger NUMBER = new AtomicInteger();

	private Threads() {
	}

	public static ThreadFactory named(String job) {
		ClassLoader loader = Thread.currentThread().getContextClassLoader();
		return (task) -> {
			Thread thread = new Thread(null, task, "distlock-" + job + "-" + NUMBER.incrementAndGet(), 0, false);
			thread.setDaemon(true);
			thread.setContextClassLoader(loader);
			return thread;
		};
	}

	/** Returns a pool that has no threads while it is idle. */
	public static ExecutorService pool(String job, int size) {
		ThreadPoolExecutor pool = new ThreadPoolExecutor(size, size, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(),
				named(job));
		pool.allowCoreThreadTimeOut(true);
		return pool;
	}

	/** As {@link #pool}, with a thread for every task that is running. */
	public static ExecutorService growingPool(String job) {
		return new ThreadPoolExecutor(0, Integer.MAX_VALUE, 5, TimeUnit.SECONDS, new SynchronousQueue<>(), named(job));
	}

}
