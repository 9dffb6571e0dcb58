package dev.distlock.internal.store.record;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * The queued commands of one priority, oldest first. Those that can be batched take turns
 * with the others, so a crowd of polls delays another command by only one batch.
 * Thread-safe.
 */
final class Lane {

	private static final int MOST_QUEUED = 100_000;

	private final BlockingQueue<Command<?>> single = new LinkedBlockingQueue<>(MOST_QUEUED);

	private final BlockingQueue<Command<?>> batched = new LinkedBlockingQueue<>(MOST_QUEUED);

	private volatile boolean batchWentLast;

	/** Returns false if the lane is full. */
	boolean offer(Command<?> command) {
		return queueOf(command).offer(command);
	}

	boolean remove(Command<?> command) {
		return queueOf(command).remove(command);
	}

	private BlockingQueue<Command<?>> queueOf(Command<?> command) {
		return (command.change != null && !command.wasInBatch) ? this.batched : this.single;
	}

	boolean isEmpty() {
		return this.single.isEmpty() && this.batched.isEmpty();
	}

	/** Returns one command, several for a batch, or none. */
	List<Command<?>> next() {
		List<Command<?>> next = new ArrayList<>(1);
		boolean batch = this.single.isEmpty() || (!this.batched.isEmpty() && !this.batchWentLast);
		this.batchWentLast = batch;
		if (batch) {
			this.batched.drainTo(next, RecordStore.MOST_IN_BATCH);
		}
		else {
			this.single.drainTo(next, 1);
		}
		return next;
	}

}
