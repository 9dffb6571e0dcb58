package dev.distlock.internal.store.record;

import java.util.concurrent.CompletableFuture;

import org.jspecify.annotations.Nullable;

/** A task for a worker of the {@link Dispatcher}, and its reply. */
final class Command<T> {

	final CompletableFuture<T> reply = new CompletableFuture<>();

	final RecordStore.Task<T> task;

	/**
	 * What a {@link Batch} may do in place of the task, if the key has a record. Null if
	 * the command must run alone.
	 */
	final @Nullable Change<T> change;

	/** A batch may have written for it, even if it is back in the queue. */
	volatile boolean wasInBatch;

	Command(RecordStore.Task<T> task, @Nullable Change<T> change) {
		this.task = task;
		this.change = change;
	}

	boolean mayBeBatched() {
		return this.change != null && !this.wasInBatch;
	}

}
