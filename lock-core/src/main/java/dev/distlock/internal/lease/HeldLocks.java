package dev.distlock.internal.lease;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;

import dev.distlock.LockBusyException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Timer;
import org.jspecify.annotations.Nullable;

/** The holds that a caller has already, and may re-enter. */
public interface HeldLocks {

	HeldLocks NONE = new HeldLocks() {
	};

	/** Whether the caller blocks, and goes on with its thread's transactions. */
	default boolean isOfThisThread() {
		return false;
	}

	/** Returns, by key, what must complete before {@link #find} can be asked. */
	default Map<String, CompletableFuture<?>> predecessors() {
		return Map.of();
	}

	/** Fails as busy if a predecessor outlasts the wait time of its key. */
	default CompletableFuture<?> awaitPredecessors(LockPlan plan, Timer timer) {
		Map<String, CompletableFuture<?>> predecessors = predecessors();
		CompletableFuture<?> turn = CompletableFuture.allOf(predecessors.values().toArray(CompletableFuture[]::new));
		predecessors.forEach((key, predecessor) -> {
			Duration waitTime = plan.optionsOf(key).waitTime();
			Future<?> limit = timer.schedule(waitTime.toNanos(), () -> {
				if (!predecessor.isDone()) {
					turn.completeExceptionally(new LockBusyException(
							"Lock " + LogText.of(key) + " is held by another call in the same transaction",
							List.of(key), null, waitTime));
				}
			});
			turn.handle((result, failure) -> limit.cancel(false));
		});
		return turn;
	}

	default @Nullable Hold find(String key) {
		return null;
	}

	/** Returns all of them, innermost first. */
	default List<Hold> holds() {
		return List.of();
	}

	/** Adds these holds to a busy lock's message, since they may be the cause. */
	default LockBusyException mentionIn(LockBusyException busy) {
		List<String> held = holds().stream().map(Hold::key).distinct().toList();
		return held.isEmpty() ? busy : new LockBusyException(busy.getMessage() + " while holding " + LogText.of(held),
				busy.keys(), busy.holder().orElse(null), busy.waited());
	}

	/** Returns these, and before them those of an inner lease. */
	default HeldLocks and(DefaultLease inner) {
		HeldLocks outer = this;
		return new HeldLocks() {

			@Override
			public @Nullable Hold find(String key) {
				Hold hold = inner.holdOn(key);
				return (hold != null) ? hold : outer.find(key);
			}

			@Override
			public List<Hold> holds() {
				return Stream.concat(inner.holds().stream(), outer.holds().stream()).toList();
			}

		};
	}

}
