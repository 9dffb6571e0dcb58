package dev.distlock.internal.store.record;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/**
 * Runs blocking commands on threads of its own, and so outside any transaction, each with
 * a time limit. One worker uses the main connection. While commands queue, a few helpers
 * join it on spare ones.
 */
final class Dispatcher {

	private static final System.Logger LOG = System.getLogger(Dispatcher.class.getName());

	/** After this long a worker lets go of its connection, which others may need. */
	private static final long TURN = TimeUnit.MILLISECONDS.toNanos(100);

	private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(200);

	private static final CompletableFuture<?> NONE = CompletableFuture.completedFuture(null);

	/** It has a bound of its own, so that waiters leave room for renewals. */
	private final Lane urgent = new Lane();

	private final Lane usual = new Lane();

	/** The reply to the last command that was sent in turn, until it comes. */
	private final Map<Object, CompletableFuture<?>> lastBySubject = new ConcurrentHashMap<>();

	/** Counts the commands that are queued or running. */
	private final AtomicInteger unfinished = new AtomicInteger();

	private final Semaphore mainWorker = new Semaphore(1);

	private final Semaphore helpers;

	private final int mostWorkers;

	private final Executor threads;

	private final Connector connector;

	private final String storeName;

	private final long timeoutNanos;

	Dispatcher(Connector connector, String storeName, int mostWorkers, Duration timeout) {
		this.helpers = new Semaphore(mostWorkers - 1);
		this.mostWorkers = mostWorkers;
		this.threads = Threads.pool("store", mostWorkers);
		this.connector = connector;
		this.storeName = storeName;
		this.timeoutNanos = timeout.toNanos();
	}

	/** After a conflict the task runs again, so only its last call may change a lock. */
	<T> CompletableFuture<T> send(RecordStore.Task<T> task) {
		return send(task, null);
	}

	/**
	 * As {@link #send(RecordStore.Task)}. If several such commands are queued, a
	 * {@link Batch} may make their changes in place of their tasks.
	 */
	<T> CompletableFuture<T> send(RecordStore.Task<T> task, @Nullable Change<T> change) {
		return enqueue(new Command<>(task, change), this.usual);
	}

	/** As {@link #send}, ahead of every command that was queued in that way. */
	<T> CompletableFuture<T> sendFirst(RecordStore.Task<T> task, @Nullable Change<T> change) {
		return enqueue(new Command<>(task, change), this.urgent);
	}

	/**
	 * As {@link #send(RecordStore.Task)}, but only once the last command with an equal
	 * subject has ended. Side by side they would conflict on one record, and take up
	 * every thread.
	 */
	<T> CompletableFuture<T> sendInTurn(Object subject, RecordStore.Task<T> task) {
		Command<T> command = new Command<>(task, null);
		CompletableFuture<?> last = this.lastBySubject.put(subject, command.reply);
		command.reply.whenComplete((result, failure) -> this.lastBySubject.remove(subject, command.reply));
		limitTime(command, this.usual);
		Objects.requireNonNullElse(last, NONE).whenComplete((result, failure) -> start(command, this.usual));
		return command.reply;
	}

	private <T> CompletableFuture<T> enqueue(Command<T> command, Lane lane) {
		limitTime(command, lane);
		start(command, lane);
		return command.reply;
	}

	private void limitTime(Command<?> command, Lane lane) {
		TimeLimits.unlessDone(command.reply, this.timeoutNanos, () -> timeOut(command, lane));
	}

	private void start(Command<?> command, Lane lane) {
		if (command.reply.isDone()) {
			return;
		}
		if (offer(command, lane)) {
			callWorker();
		}
		else {
			command.reply.completeExceptionally(
					new StoreException(Kind.NOT_RUN, this.storeName + " has too many lock commands waiting", null));
		}
	}

	private boolean offer(Command<?> command, Lane lane) {
		boolean queued = lane.offer(command);
		if (queued) {
			this.unfinished.incrementAndGet();
		}
		return queued;
	}

	private void timeOut(Command<?> command, Lane lane) {
		boolean wasQueued = lane.remove(command);
		if (wasQueued) {
			this.unfinished.decrementAndGet();
		}
		boolean neverRan = wasQueued && !command.wasInBatch;
		Throwable cause = this.connector.lastFailure();
		String message = this.storeName + (neverRan ? " had no free connection or thread" : " gave no answer")
				+ " within distributed-lock.command-timeout" + ((cause != null) ? ". " + cause.getMessage() : "");
		command.reply.completeExceptionally(new StoreException(neverRan ? Kind.NOT_RUN : Kind.UNKNOWN, message, cause));
	}

	private void callWorker() {
		if (!this.urgent.isReady() && !this.usual.isReady()) {
			return;
		}
		if (this.mainWorker.tryAcquire()) {
			startWorker(this.mainWorker, this.connector::withMain);
		}
		else if (this.unfinished.get() > this.mostWorkers - this.helpers.availablePermits()
				&& this.helpers.tryAcquire()) {
			startWorker(this.helpers, this.connector::withSpare);
		}
	}

	private void startWorker(Semaphore permit, Consumer<Consumer<RecordStore>> withConnection) {
		try {
			this.threads.execute(() -> {
				try {
					withConnection.accept(this::takeTurn);
				}
				finally {
					permit.release();
					callWorker();
				}
			});
		}
		catch (OutOfMemoryError noThread) {
			// The next command tries again.
			permit.release();
			throw noThread;
		}
	}

	/** A failure ends the turn too, since the connection may be broken. */
	private void takeTurn(RecordStore store) {
		long start = System.nanoTime();
		while (System.nanoTime() - start < TURN) {
			Lane lane = this.urgent.isReady() ? this.urgent : this.usual;
			List<Command<?>> next = lane.next();
			if (next.isEmpty()
					|| !(next.get(0).mayBeBatched() ? runAsBatch(next, lane, store) : run(next.get(0), store))) {
				return;
			}
		}
	}

	/** A batch that hangs gives way to the next one at its time limit. */
	private boolean runAsBatch(List<Command<?>> commands, Lane lane, RecordStore store) {
		CompletableFuture<Boolean> ended = TimeLimits.completeAfter(this.timeoutNanos, new CompletableFuture<>());
		ended.thenRun(() -> {
			lane.batchEnded();
			callWorker();
		});
		try {
			return (commands.size() == 1) ? run(commands.get(0), store) : runTogether(commands, lane, store);
		}
		finally {
			ended.complete(true);
		}
	}

	/**
	 * What the batch leaves unanswered runs alone, so that one bad key fails no other.
	 */
	private boolean runTogether(List<Command<?>> commands, Lane lane, RecordStore store) {
		commands.forEach((command) -> command.wasInBatch = true);
		try {
			Batch.run(store, commands);
			return true;
		}
		catch (Throwable ex) {
			LOG.log(Level.DEBUG, "A batch failed, so its commands run one by one", ex);
			return false;
		}
		finally {
			this.unfinished.addAndGet(-commands.size());
			commands.stream().filter((command) -> !command.reply.isDone()).forEach((command) -> offer(command, lane));
		}
	}

	private <T> boolean run(Command<T> command, RecordStore store) {
		try {
			T result = runUntilNoConflict(command, store);
			this.connector.commandEnded(null);
			command.reply.complete(result);
			return true;
		}
		catch (Throwable ex) {
			this.connector.commandEnded(ex);
			command.reply.completeExceptionally((ex instanceof StoreException) ? ex
					: new StoreException(Kind.UNKNOWN, this.storeName + " failed: " + LogText.of(ex.toString()), ex));
			return false;
		}
	}

	private <T> T runUntilNoConflict(Command<T> command, RecordStore store) throws Exception {
		try {
			for (int conflicts = 1;; conflicts++) {
				long start = System.nanoTime();
				try {
					return command.task.run(store);
				}
				catch (Conflict ex) {
					pauseAfter(conflicts, System.nanoTime() - start);
					if (command.reply.isDone()) {
						throw ex;
					}
				}
			}
		}
		finally {
			// Before the reply, so that the caller's next command starts no helper.
			this.unfinished.decrementAndGet();
		}
	}

	/**
	 * Of many who write one record, as holders of permits do, only one succeeds at a
	 * time. So from the third conflict on they spread out, over a time that keeps
	 * doubling.
	 */
	private static void pauseAfter(int conflicts, long nanosOfTry) {
		if (conflicts >= 3) {
			long spread = Math.min(LONGEST_PAUSE, Math.max(1, nanosOfTry) << Math.min(conflicts - 3, 20));
			LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(spread));
		}
	}

}
