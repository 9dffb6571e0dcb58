package dev.distlock.internal.engine;

import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.Snapshot;

/** A store for the engine's tests, which refuses what only an operator asks for. */
abstract class EngineOnlyStore implements LockExecutor {

	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		throw new UnsupportedOperationException();
	}

	@Override
	public CompletableFuture<Boolean> evict(String key, HoldId id) {
		throw new UnsupportedOperationException();
	}

	@Override
	public ReportStore reports() {
		throw new UnsupportedOperationException();
	}

	@Override
	public JobStore jobs() {
		throw new UnsupportedOperationException();
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		throw new UnsupportedOperationException();
	}

}
