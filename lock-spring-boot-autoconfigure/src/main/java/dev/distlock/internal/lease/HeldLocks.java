package dev.distlock.internal.lease;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

import dev.distlock.internal.engine.Hold;
import org.jspecify.annotations.Nullable;

/** The holds that a caller has already, and may re-enter. */
public interface HeldLocks {

	HeldLocks NONE = new HeldLocks() {
	};

	/** Whether the caller blocks, and goes on with its thread's transactions. */
	default boolean isOfThisThread() {
		return false;
	}

	/**
	 * Returns, by key, what must complete before {@link #find} can be asked. It counts
	 * against the caller's wait time.
	 */
	default Map<String, CompletableFuture<?>> predecessors() {
		return Map.of();
	}

	default @Nullable Hold find(String key) {
		return null;
	}

	/** Returns all of them, innermost first. */
	default List<Hold> holds() {
		return List.of();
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
