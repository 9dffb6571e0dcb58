package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/**
 * Runs the store's commands on threads of its own, outside any transaction. One thread
 * keeps a connection, so that commands get through when the application has used up its
 * pool. While commands queue, a few helpers borrow further ones. A helper takes a command
 * only once it has a connection, so no command ever waits for the pool.
 */
final class Dispatcher {

	private static final int HELPERS = 3;

	/** After this long, a helper lets the application have its connection. */
	private static final long HELPERS_TURN = TimeUnit.MILLISECONDS.toNanos(100);

	private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

	private final BlockingDeque<Command<?>> queue = new LinkedBlockingDeque<>(100_000);

	/** The commands that are queued or running. */
	private final AtomicInteger open = new AtomicInteger();

	/** The threads that have a connection, or are getting one. */
	private final AtomicInteger workers = new AtomicInteger();

	private final Semaphore freeHelpers = new Semaphore(HELPERS);

	/** One more than the helpers, to borrow for the keeper. */
	private final Executor threads = Threads.pool("jdbc", HELPERS + 1);

	private final Connections connections;

	private final Duration timeout;

	Dispatcher(Connections connections, Duration timeout) {
		this.connections = connections;
		this.timeout = timeout;
	}

	/**
	 * After a conflict the task runs again, so only its last statement may change a lock.
	 */
	<T> CompletableFuture<T> send(Sql.Task<T> task) {
		return send(task, this.queue::offerLast);
	}

	/** As {@link #send}, ahead of everything that is queued. */
	<T> CompletableFuture<T> sendFirst(Sql.Task<T> task) {
		return send(task, this.queue::offerFirst);
	}

	private <T> CompletableFuture<T> send(Sql.Task<T> task, Predicate<Command<T>> offer) {
		Command<T> command = new Command<>(task, new CompletableFuture<>());
		if (!offer.test(command)) {
			return CompletableFuture
				.failedFuture(new StoreException(Kind.NOT_RUN, "Too many lock commands wait for the database", null));
		}
		this.open.incrementAndGet();
		callHelper();
		return TimeLimits.unlessDone(command.reply(), this.timeout.toNanos(), () -> timeOut(command));
	}

	private void timeOut(Command<?> command) {
		boolean queued = this.queue.remove(command);
		if (queued) {
			this.open.decrementAndGet();
		}
		Throwable cause = this.connections.trouble();
		String reason = queued ? "No database connection was free" : "The database gave no answer";
		command.reply()
			.completeExceptionally(new StoreException(queued ? Kind.NOT_RUN : Kind.UNKNOWN, reason
					+ " within distributed-lock.command-timeout" + ((cause != null) ? ". " + cause.getMessage() : ""),
					cause));
	}

	/**
	 * Keeps a connection until the returned action runs.
	 * @param chore a write, which each kept connection must pass before it gets a command
	 */
	Runnable reserve(Sql.Task<?> chore) {
		Keeper keeper = new Keeper(this.connections, this.threads);
		this.workers.incrementAndGet();
		Thread thread = Threads.named("jdbc").newThread(() -> {
			keeper.keep((sql) -> {
				this.open.incrementAndGet();
				return run(new Command<>(chore, new CompletableFuture<>()), sql);
			}, (sql) -> run(awaitCommand(), sql));
			this.workers.decrementAndGet();
			callHelper();
		});
		thread.start();
		return () -> {
			keeper.stop();
			Threads.awaitBriefly(thread);
		};
	}

	private @Nullable Command<?> awaitCommand() {
		try {
			return this.queue.poll(PAUSE, TimeUnit.NANOSECONDS);
		}
		catch (InterruptedException ex) {
			// Only the stop ends this thread.
			return null;
		}
	}

	private void callHelper() {
		if (this.open.get() > this.workers.get() && !this.queue.isEmpty() && this.freeHelpers.tryAcquire()) {
			this.workers.incrementAndGet();
			this.threads.execute(() -> {
				try {
					this.connections.use(this.connections.open(), this::help);
				}
				catch (SQLException | RuntimeException ex) {
					this.connections.pauseAfter(ex);
				}
				this.workers.decrementAndGet();
				this.freeHelpers.release();
				callHelper();
			});
		}
	}

	private boolean help(Sql sql) throws SQLException {
		long start = System.nanoTime();
		boolean busy = true;
		while (busy && System.nanoTime() - start < HELPERS_TURN) {
			busy = run(this.queue.poll(), sql);
		}
		return busy;
	}

	/** Returns false if there is no command. */
	private <T> boolean run(@Nullable Command<T> command, Sql sql) throws SQLException {
		if (command == null) {
			return false;
		}
		try {
			command.reply().complete(untilNoConflict(command, sql));
		}
		catch (RuntimeException ex) {
			command.reply().completeExceptionally(StoreException.from(ex));
		}
		catch (SQLException ex) {
			command.reply()
				.completeExceptionally(new StoreException(Schema.isRefusal(ex) ? Kind.DENIED : Kind.UNKNOWN,
						"The database failed: " + LogText.of(String.valueOf(ex.getMessage())), ex));
			throw ex;
		}
		return true;
	}

	private <T> T untilNoConflict(Command<T> command, Sql sql) throws SQLException {
		long start = System.nanoTime();
		try {
			while (true) {
				try {
					return command.task().run(sql);
				}
				catch (SQLException ex) {
					if (!sql.dialect().isConflict(ex)) {
						throw ex;
					}
					if (command.reply().isDone() || System.nanoTime() - start > this.timeout.toNanos()) {
						throw new StoreException(Kind.NOT_RUN, "Others kept changing its row", ex);
					}
				}
			}
		}
		finally {
			// Before the reply, so that its caller's next command needs no helper.
			this.open.decrementAndGet();
		}
	}

	private record Command<T>(Sql.Task<T> task, CompletableFuture<T> reply) {
	}

}
