package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

import dev.distlock.internal.store.Threads;
import dev.distlock.internal.store.TimeLimits;

/**
 * Bounds a blocking client by running its calls on worker threads. Its own time limits,
 * and its wait for a pooled connection, belong to the application.
 */
final class PooledSender implements TemplateLink.Sender {

	private final ExecutorService workers = Threads.pool("redis", 16);

	private final Duration timeout;

	PooledSender(Duration timeout) {
		this.timeout = timeout;
	}

	@Override
	public <T> CompletableFuture<T> send(Supplier<T> call) {
		try {
			// A call that times out while it waits for a worker is never made.
			return TimeLimits.failAfter(this.timeout.toNanos(), CompletableFuture.supplyAsync(call, this.workers))
				.exceptionally((failure) -> {
					throw Failures.ofCommand(failure);
				});
		}
		catch (RejectedExecutionException closed) {
			return CompletableFuture.failedFuture(Failures.ofConnecting(closed));
		}
	}

	@Override
	public void close() {
		this.workers.shutdownNow();
	}

}
