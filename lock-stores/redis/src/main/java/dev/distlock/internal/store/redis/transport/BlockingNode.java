package dev.distlock.internal.store.redis.transport;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

import dev.distlock.internal.support.Threads;

/** Runs a blocking client's calls on worker threads, so that callers can time out. */
public abstract class BlockingNode extends Driver.Node {

	protected final ExecutorService workers = Threads.pool("redis", 16, 100_000);

	/**
	 * Borrows a connection for the work, and returns once all its commands are answered.
	 */
	protected abstract <T> T borrow(Function<Wire, T> work);

	protected final <T> T borrowUnlessClosed(Function<Wire, T> work) {
		if (this.workers.isShutdown()) {
			throw new IllegalStateException("The connection has been closed");
		}
		return borrow(work);
	}

	@Override
	public <T> CompletableFuture<T> lend(BooleanSupplier wanted, Function<Wire, CompletableFuture<T>> work) {
		try {
			return CompletableFuture
				.supplyAsync(() -> wanted.getAsBoolean() ? borrowUnlessClosed(work) : new CompletableFuture<T>(),
						this.workers)
				.thenCompose(Function.identity());
		}
		catch (RejectedExecutionException ex) {
			return CompletableFuture.failedFuture(ex);
		}
	}

	/**
	 * Queued tasks are run here only to fail. If they were dropped, their callers would
	 * wait for the time limit.
	 */
	@Override
	public void close() {
		this.workers.shutdownNow().forEach(Runnable::run);
	}

}
