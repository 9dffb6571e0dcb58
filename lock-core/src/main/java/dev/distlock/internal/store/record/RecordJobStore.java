package dev.distlock.internal.store.record;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.store.JobStore;
import org.jspecify.annotations.Nullable;

/** Runs the commands for jobs on a {@link RecordStore}. */
record RecordJobStore(Dispatcher dispatcher) implements JobStore {

	@Override
	public CompletableFuture<Boolean> write(Entry entry, Duration life) {
		return this.dispatcher.send((store) -> store.writeJob(entry, life));
	}

	@Override
	public CompletableFuture<Listing> read(@Nullable String id) {
		return this.dispatcher.send((store) -> store.readJobs(id));
	}

}
