package dev.distlock.internal.store.redis.transport.jedis;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.internal.store.redis.transport.Driver.Wire;
import org.jspecify.annotations.Nullable;

/**
 * Sends the writes that replicas must confirm, in batches on one connection at a time.
 * With a connection and a WAIT for each, a slow replica would use up the application's
 * pool, and renewals would fall behind.
 */
final class ConfirmedWrites {

	private static final int MOST_IN_A_BATCH = 1000;

	private final BlockingQueue<Job<?>> jobs = new LinkedBlockingQueue<>(100_000);

	/** The worker that is sending a batch. */
	private final AtomicReference<@Nullable Thread> sender = new AtomicReference<>();

	private final Executor workers;

	private final Consumer<Consumer<Wire>> onAConnection;

	private volatile boolean closed;

	ConfirmedWrites(Executor workers, Consumer<Consumer<Wire>> onAConnection) {
		this.workers = workers;
		this.onAConnection = onAConnection;
	}

	<T> CompletableFuture<T> add(Function<Wire, CompletableFuture<T>> work) {
		Job<T> job = new Job<>(work, new CompletableFuture<>());
		if (!this.jobs.offer(job)) {
			return CompletableFuture.failedFuture(new RejectedExecutionException("Too many writes wait for replicas"));
		}
		if (this.closed) {
			failAll();
		}
		callWorker();
		return job.result().thenCompose(Function.identity());
	}

	private void callWorker() {
		try {
			if (isDue()) {
				this.workers.execute(this::sendBatch);
			}
		}
		catch (RejectedExecutionException ex) {
			failOne(ex);
		}
	}

	private boolean isDue() {
		return this.sender.get() == null && !this.jobs.isEmpty();
	}

	/**
	 * A worker becomes the sender only once it has a connection, so one that hangs while
	 * it connects holds nobody up.
	 */
	private void sendBatch() {
		List<Runnable> completions = new ArrayList<>();
		try {
			if (isDue()) {
				this.onAConnection.accept((wire) -> {
					if (this.sender.compareAndSet(null, Thread.currentThread())) {
						List<Job<?>> batch = new ArrayList<>();
						this.jobs.drainTo(batch, MOST_IN_A_BATCH);
						batch.forEach((job) -> completions.add(job.start(wire)));
					}
				});
			}
		}
		catch (RuntimeException ex) {
			failOne(ex);
		}
		finally {
			this.sender.compareAndSet(Thread.currentThread(), null);
			callWorker();
		}
		// Callers are told last, since their callbacks must not delay the next batch.
		completions.forEach(Runnable::run);
	}

	/** Fails the writes that still wait, since no worker will come for them. */
	void close() {
		this.closed = true;
		failAll();
	}

	private void failAll() {
		while (!this.jobs.isEmpty()) {
			failOne(new IllegalStateException("The connection has been closed"));
		}
	}

	private void failOne(RuntimeException failure) {
		Job<?> job = this.jobs.poll();
		if (job != null) {
			job.result().completeExceptionally(failure);
		}
	}

	/** The result is the future that the work has returned. */
	private record Job<T>(Function<Wire, CompletableFuture<T>> work, CompletableFuture<CompletableFuture<T>> result) {

		/** Queues the commands, and returns the task that gives the caller its result. */
		Runnable start(Wire wire) {
			CompletableFuture<T> sent = this.work.apply(wire);
			return () -> this.result.complete(sent);
		}

	}

}
