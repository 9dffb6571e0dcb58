package dev.distlock.internal.store;

import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What an operator needs from a store. Futures behave as in {@link LockExecutor}. */
public interface Inspector {

	CompletableFuture<Snapshot> inspect(String key);

	/**
	 * Releases any instance's hold, and wakes that instance. Yields false if the key has
	 * no such hold.
	 */
	CompletableFuture<Boolean> evict(String key, HoldId id);

	ReportStore reports();

	JobStore jobs();

	/** Counts the servers that would run lock commands now. It never fails. */
	CompletableFuture<Quorum> quorum();

	/** Returns what an operator should know even while the store is healthy. */
	default Map<String, Object> details() {
		return Map.of();
	}

	/** Locks work while more than half of the nodes answer. */
	record Quorum(int answering, int nodes) {

		public int needed() {
			return this.nodes / 2 + 1;
		}

	}

}
