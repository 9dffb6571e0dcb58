package dev.distlock.internal.store.record;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;

/**
 * The queued commands of one priority, oldest first. Those that can be batched take turns
 * with the others, so a crowd of polls delays another command by only one batch.
 * Thread-safe.
 */
final class Lane {

	private static final int MOST_QUEUED = 100_000;

	/** With more at once, batches would be small, and slow each other into time-outs. */
	private static final int MOST_BATCHES = 4;

	private final Semaphore batches = new Semaphore(MOST_BATCHES);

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
		return command.mayBeBatched() ? this.batched : this.single;
	}

	/** Whether it has a command that may start now. */
	boolean isReady() {
		return !this.single.isEmpty() || (!this.batched.isEmpty() && this.batches.availablePermits() > 0);
	}

	/**
	 * Returns one command, several for a batch, or none. If they may be batched,
	 * {@link #batchEnded()} must follow.
	 */
	List<Command<?>> next() {
		List<Command<?>> next = new ArrayList<>(1);
		if ((this.single.isEmpty() || !this.batchWentLast) && this.batches.tryAcquire()) {
			this.batched.drainTo(next, RecordStore.MOST_IN_BATCH);
			if (next.isEmpty()) {
				batchEnded();
			}
		}
		this.batchWentLast = !next.isEmpty();
		if (next.isEmpty()) {
			this.single.drainTo(next, 1);
		}
		return next;
	}

	void batchEnded() {
		this.batches.release();
	}

}
