package dev.distlock.internal.aop;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;

import dev.distlock.Lease;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Waits;
import dev.distlock.internal.template.BlockingLocks;
import dev.distlock.internal.template.LockedWork;
import org.jspecify.annotations.Nullable;

/**
 * A method that does its work on the thread that runs it.
 *
 * @param async the thread is an {@code @Async} executor's, which waits for a returned
 * future anyway
 */
record BlockingStyle(BlockingLocks locks, boolean async,
		@Nullable Supplier<@Nullable Object> emptyValue) implements ReturnStyle {

	@Override
	public boolean isDeferred() {
		return false;
	}

	/** NullAway cannot see that the work's type argument is nullable. */
	@Override
	@SuppressWarnings("NullAway")
	public @Nullable Object run(LockPlan plan, LockedWork<@Nullable Object> work) throws Throwable {
		return this.locks.executeOrRefuse(plan, new LockedWork<>() {

			@Override
			public @Nullable Object run(Lease lease) throws Throwable {
				return finished(work.run(lease));
			}

			@Override
			public @Nullable Object refused(Throwable failure) throws Throwable {
				return work.refused(failure);
			}

		});
	}

	private @Nullable Object finished(@Nullable Object result) throws Throwable {
		if (this.async && result instanceof Future<?> future) {
			awaitEnd(future);
		}
		else if (result != null && PendingTypes.include(result.getClass())
				&& !(result instanceof Future<?> future && future.isDone())) {
			// Declared as Object or a type variable, so start-up could not tell.
			throw PendingTypes.refusal(result.getClass());
		}
		return result;
	}

	/** An interrupt does not stop the work behind the future, so it does not end this. */
	private static void awaitEnd(Future<?> future) throws Throwable {
		try {
			if (future instanceof CompletableFuture<?> stage) {
				Waits.await(stage, Long.MAX_VALUE);
			}
			future.get();
		}
		catch (InterruptedException ex) {
			try {
				awaitEnd(future);
			}
			finally {
				Thread.currentThread().interrupt();
			}
		}
		catch (ExecutionException ex) {
			throw Waits.unwrap(ex);
		}
	}

}
