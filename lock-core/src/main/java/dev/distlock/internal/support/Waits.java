package dev.distlock.internal.support;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

import org.jspecify.annotations.Nullable;

/**
 * The only way in which the library blocks on a future. On a fork/join worker, a future's
 * own {@code get} and {@code join} run other queued tasks, which would find themselves
 * inside the waiting thread's locks.
 */
public final class Waits {

	private Waits() {
	}

	/** As {@link CompletableFuture#join()}. */
	public static <T extends @Nullable Object> T join(CompletableFuture<T> future) {
		boolean interrupted = false;
		while (!future.isDone()) {
			try {
				await(future, Long.MAX_VALUE);
			}
			catch (InterruptedException ex) {
				interrupted = true;
			}
		}
		if (interrupted) {
			Thread.currentThread().interrupt();
		}
		return future.join();
	}

	/**
	 * As {@link #join}, but throws what the future failed with. That was made on another
	 * thread, whose stack tells the caller nothing, so it is given this one's.
	 */
	public static <T extends @Nullable Object> T result(CompletableFuture<T> future) {
		try {
			return join(future);
		}
		catch (CompletionException ex) {
			Throwable failure = unwrap(ex).fillInStackTrace();
			if (failure instanceof Error error) {
				throw error;
			}
			throw (failure instanceof RuntimeException unchecked) ? unchecked : ex;
		}
	}

	/**
	 * Whether this thread may wait inside a store's client. A client waits on a future,
	 * and gives up at once on a thread that has been interrupted.
	 */
	public static boolean mayBlockInClient() {
		return !(Thread.currentThread() instanceof ForkJoinWorkerThread) && !Thread.currentThread().isInterrupted();
	}

	/** Has one future end as another does. */
	public static <T> void forward(CompletableFuture<T> from, CompletableFuture<T> to) {
		from.whenComplete((result, failure) -> {
			if (failure == null) {
				to.complete(result);
			}
			else {
				to.completeExceptionally(failure);
			}
		});
	}

	/** Waits until the future is done, for at most that long. */
	public static void await(CompletableFuture<?> future, long nanos) throws InterruptedException {
		if (future.isDone()) {
			return;
		}
		Blocker blocker = new Blocker(new CountDownLatch(1), nanos);
		future.whenComplete((result, failure) -> blocker.done().countDown());
		try {
			// Lets a fork/join pool start another worker, which the holder may need.
			ForkJoinPool.managedBlock(blocker);
		}
		catch (RejectedExecutionException noSpareWorker) {
			blocker.block();
		}
	}

	/** Returns what a future really failed with. */
	public static Throwable unwrap(Throwable failure) {
		boolean wrapper = failure instanceof CompletionException || failure instanceof ExecutionException;
		return (wrapper && failure.getCause() != null) ? failure.getCause() : failure;
	}

	private record Blocker(CountDownLatch done, long nanos) implements ForkJoinPool.ManagedBlocker {

		@Override
		public boolean block() throws InterruptedException {
			this.done.await(this.nanos, TimeUnit.NANOSECONDS);
			return true;
		}

		@Override
		public boolean isReleasable() {
			return this.done.getCount() == 0;
		}

	}

}
