package dev.distlock.internal.store.jdbc;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

import javax.sql.DataSource;

import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.support.Printable;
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

	private static final System.Logger LOG = System.getLogger(Dispatcher.class.getName());

	private static final int HELPERS = 3;

	/** After this many commands, a helper lets the application have its connection. */
	private static final int HELPERS_TURN = 100;

	private static final long CHORE_INTERVAL = TimeUnit.SECONDS.toNanos(5);

	private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

	private final BlockingDeque<Command<?>> queue = new LinkedBlockingDeque<>(100_000);

	/** The commands that are queued or running. */
	private final AtomicInteger open = new AtomicInteger();

	/** The threads that have a connection, or are getting one. */
	private final AtomicInteger workers = new AtomicInteger();

	private final Semaphore freeHelpers = new Semaphore(HELPERS);

	private final Executor helpers = Threads.pool("jdbc", HELPERS);

	private final DataSource source;

	private final Schema schema;

	private final Duration timeout;

	/** Why there is no connection, if that is known. */
	private volatile @Nullable Exception trouble;

	private volatile boolean cannotConnect;

	Dispatcher(DataSource source, Schema schema, Duration timeout) {
		this.source = source;
		this.schema = schema;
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
		Exception cause = this.trouble;
		String reason = queued ? "No database connection was free" : "The database gave no answer";
		command.reply()
			.completeExceptionally(new StoreException(queued ? Kind.NOT_RUN : Kind.UNKNOWN, reason
					+ " within distributed-lock.command-timeout" + ((cause != null) ? ". " + cause.getMessage() : ""),
					cause));
	}

	/**
	 * Keeps a connection until the returned action runs.
	 * @param chore runs on it every few seconds, which also keeps it alive
	 */
	Runnable reserve(Sql.Task<?> chore) {
		Sql first;
		try {
			first = connect();
		}
		catch (SQLException ex) {
			throw new IllegalStateException("distributed-lock cannot reach its database: " + ex.getMessage(), ex);
		}
		AtomicBoolean wanted = new AtomicBoolean(true);
		this.workers.incrementAndGet();
		Thread keeper = Threads.named("jdbc").newThread(() -> {
			Sql.Task<Boolean> serve = (sql) -> serve(sql, chore, wanted);
			work(() -> first, serve);
			while (wanted.get()) {
				work(this::connect, serve);
			}
			this.workers.decrementAndGet();
			callHelper();
		});
		keeper.start();
		return () -> {
			wanted.set(false);
			Threads.awaitBriefly(keeper);
		};
	}

	private boolean serve(Sql sql, Sql.Task<?> chore, AtomicBoolean wanted) throws SQLException {
		long due = System.nanoTime();
		while (wanted.get()) {
			if (System.nanoTime() - due >= 0) {
				this.open.incrementAndGet();
				run(new Command<>(chore, new CompletableFuture<>()), sql);
				due = System.nanoTime() + CHORE_INTERVAL;
			}
			try {
				run(this.queue.poll(PAUSE, TimeUnit.NANOSECONDS), sql);
			}
			catch (InterruptedException ex) {
				// Only the stop ends this thread.
			}
		}
		return true;
	}

	private void callHelper() {
		if (this.open.get() > this.workers.get() && !this.queue.isEmpty() && this.freeHelpers.tryAcquire()) {
			this.workers.incrementAndGet();
			this.helpers.execute(() -> {
				work(this::connect, (sql) -> {
					int done = 0;
					while (done < HELPERS_TURN && run(this.queue.poll(), sql)) {
						done++;
					}
					return done;
				});
				this.workers.decrementAndGet();
				this.freeHelpers.release();
				callHelper();
			});
		}
	}

	/**
	 * Any failure ends the use of a connection: it may be broken, or lead to a replica.
	 */
	private void work(Callable<Sql> connect, Sql.Task<?> task) {
		try {
			Sql sql = connect.call();
			try (Connection unused = sql.connection()) {
				task.run(sql);
			}
		}
		catch (Exception ex) {
			this.trouble = ex;
			LOG.log(Level.DEBUG, "A connection for locks failed", ex);
			LockSupport.parkNanos(PAUSE);
		}
	}

	/**
	 * Whether the last request for a connection failed because the server is out of
	 * reach.
	 */
	boolean cannotConnect() {
		return this.cannotConnect;
	}

	private Connection borrow() throws SQLException {
		try {
			Connection connection = this.source.getConnection();
			this.cannotConnect = false;
			return connection;
		}
		catch (SQLException ex) {
			// State 08004 is a refusal, as for too many connections.
			this.cannotConnect = String.valueOf(ex.getSQLState()).matches("08(?!004).*");
			throw ex;
		}
	}

	private Sql connect() throws SQLException {
		Connection connection = borrow();
		try {
			// Makes a lazy proxy fetch its connection now, before it has a command.
			connection.getMetaData();
			connection.setAutoCommit(true);
			Sql sql = this.schema.on(connection);
			connection.setNetworkTimeout(Runnable::run, (int) Math.min(Integer.MAX_VALUE, this.timeout.toMillis()));
			this.trouble = null;
			return sql;
		}
		catch (SQLException | RuntimeException ex) {
			connection.close();
			throw ex;
		}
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
						"The database failed: " + Printable.of(String.valueOf(ex.getMessage())), ex));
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
