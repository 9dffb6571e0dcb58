package dev.distlock.internal.template;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.internal.engine.Ending.Released;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.Acquisition;
import dev.distlock.internal.lease.Callbacks;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.HeldLocks;
import dev.distlock.internal.lease.ScopedWork;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/** The entry point for callers that use futures. */
public final class FutureLocks {

	private final Acquirer acquirer;

	private final BlockingLocks blocking;

	private final ScopedWork scoped;

	private final Callbacks callbacks;

	public FutureLocks(Acquirer acquirer, BlockingLocks blocking, ScopedWork scoped, Callbacks callbacks) {
		this.acquirer = acquirer;
		this.blocking = blocking;
		this.scoped = scoped;
		this.callbacks = callbacks;
	}

	CompletableFuture<Lease> acquire(LockPlan plan) {
		CompletableFuture<Lease> result = new PendingLease((lease) -> {
			this.acquirer.adopt(plan, lease);
			this.scoped.lend(lease);
		});
		start(plan, tracedLane(), result, result::completeExceptionally, (lease) -> {
			if (!result.complete(lease)) {
				lease.end(Released.UNUSED);
			}
		});
		return result;
	}

	/**
	 * Holds the lock until the work's own stage completes. Cancelling the result ends a
	 * wait. It does not release the lock, because it cannot stop the work.
	 */
	<T> CompletableFuture<T> execute(LockPlan plan, LockedWork<@Nullable CompletionStage<T>> work) {
		CompletableFuture<T> result = new CompletableFuture<>();
		Callbacks.Lane lane = tracedLane();
		start(plan, lane, result, (refusal) -> runInstead(work, refusal, result),
				(lease) -> releaseAfter(stageOf(() -> this.scoped.begin(lease, work)), lease, lane, result));
		return result;
	}

	/**
	 * As {@link #execute}, but this thread waits for the lock and starts the work. So the
	 * work has the caller's thread-locals and transaction, except on a thread that must
	 * not block.
	 */
	public <T> CompletableFuture<T> executeOnThisThread(LockPlan plan, LockedWork<@Nullable CompletionStage<T>> work) {
		if (NonBlockingThreads.isCurrent()) {
			return execute(plan, work);
		}
		CompletableFuture<T> result = new CompletableFuture<>();
		DefaultLease lease;
		try {
			lease = this.blocking.acquireForFuture(plan);
		}
		catch (RuntimeException refusal) {
			runInstead(work, refusal, result);
			return result;
		}
		CompletableFuture<T> stage = stageOf(() -> this.scoped.begin(lease, work));
		if (stage.isDone()) {
			// What the caller chains to a finished result also stays on its thread.
			stage.whenComplete((value, failure) -> finish(result, value, failure, Waits.join(release(lease, failure))));
		}
		else {
			releaseAfter(stage, lease, tracedLane(), result);
		}
		return result;
	}

	private static <T> void runInstead(LockedWork<@Nullable CompletionStage<T>> work, Throwable refusal,
			CompletableFuture<T> result) {
		stageOf(() -> work.refused(refusal)).whenComplete((value, failure) -> finish(result, value, failure, null));
	}

	private static <T> void releaseAfter(CompletionStage<T> stage, DefaultLease lease, Callbacks.Lane lane,
			CompletableFuture<T> result) {
		stage.whenComplete((value, failure) -> release(lease, failure)
			.thenAcceptAsync((loss) -> finish(result, value, failure, loss), lane.results()));
	}

	private static CompletableFuture<@Nullable LockLostException> release(DefaultLease lease,
			@Nullable Throwable failure) {
		if (failure != null) {
			// The work may have closed a lease that its transaction still keeps, and a
			// second ending would not count.
			lease.state().markFailed();
		}
		return lease.end(Released.COMPLETED);
	}

	private Callbacks.Lane tracedLane() {
		Callbacks.Lane lane = this.callbacks.forCaller();
		Trace trace = Trace.current();
		return new Callbacks.Lane(trace.around(lane.work()), trace.around(lane.results()),
				trace.around(lane.refusals()));
	}

	private void start(LockPlan plan, Callbacks.Lane lane, CompletableFuture<?> result, Consumer<Throwable> refused,
			Consumer<DefaultLease> granted) {
		Acquisition acquisition = this.acquirer.start(plan, HeldLocks.NONE);
		result.whenComplete((value, failure) -> acquisition.cancel(false));
		acquisition.deliver(HeldLocks.NONE, lane, result::isDone, refused, granted);
	}

	private static <T> CompletableFuture<T> stageOf(Step<@Nullable CompletionStage<T>, Throwable> step) {
		try {
			CompletionStage<T> stage = step.run();
			// Not toCompletableFuture(), which a stage need not support.
			return CompletableFuture.completedFuture(stage)
				.thenCompose(
						(same) -> Objects.requireNonNullElseGet(same, () -> CompletableFuture.completedFuture(null)));
		}
		catch (Throwable ex) {
			return CompletableFuture.failedFuture(ex);
		}
	}

	private static <T> void finish(CompletableFuture<T> result, T value, @Nullable Throwable failure,
			@Nullable LockLostException loss) {
		if (failure != null) {
			Throwable cause = Waits.unwrap(failure);
			Optional.ofNullable(loss).ifPresent(cause::addSuppressed);
			result.completeExceptionally(cause);
		}
		else if (loss != null) {
			result.completeExceptionally(loss);
		}
		else {
			result.complete(value);
		}
	}

}
