package dev.distlock.internal.store.jdbc;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

import javax.sql.DataSource;

import dev.distlock.internal.sql.Pool;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import org.jspecify.annotations.Nullable;

/** Borrows the store's connections from the application's pool, and gives them back. */
final class Connections {

	private static final System.Logger LOG = System.getLogger(Connections.class.getName());

	/** By then, a thread that has asked the pool is surely counted among its waiters. */
	private static final long SETTLED = TimeUnit.MILLISECONDS.toNanos(200);

	private final AtomicInteger borrowers = new AtomicInteger();

	private final AtomicInteger failures = new AtomicInteger();

	private final DataSource source;

	private final Schema schema;

	private final int timeoutMillis;

	private volatile long lastAsked;

	private volatile @Nullable Throwable trouble;

	private volatile boolean cannotConnect;

	Connections(DataSource source, Schema schema, Duration timeout) {
		this.source = source;
		this.schema = schema;
		this.timeoutMillis = (int) Math.min(Integer.MAX_VALUE, timeout.toMillis());
	}

	/**
	 * Only the store's own threads may call this, since a routing {@code DataSource}
	 * would give any other thread its tenant's database.
	 */
	Loan open() throws SQLException {
		Connection connection = borrow();
		try {
			int theirTimeout = connection.getNetworkTimeout();
			// First, to limit all that follows. And Hikari notices an aborted connection
			// only if it has a setting to restore.
			connection.setNetworkTimeout(Runnable::run, this.timeoutMillis);
			boolean autoCommit = connection.getAutoCommit();
			connection.setAutoCommit(true);
			boolean readOnly = connection.isReadOnly();
			connection.setReadOnly(false);
			return new Loan(this.schema.on(connection, this.source), theirTimeout, autoCommit, readOnly);
		}
		catch (SQLException | RuntimeException ex) {
			discard(connection);
			throw ex;
		}
	}

	/** A request counts from now, though its thread has yet to reach the pool. */
	void willAsk() {
		this.lastAsked = System.nanoTime();
	}

	private Connection borrow() throws SQLException {
		willAsk();
		this.borrowers.incrementAndGet();
		try {
			Connection connection = this.source.getConnection();
			// Makes a lazy proxy fetch its connection now, before it has a command.
			connection.getMetaData();
			this.cannotConnect = false;
			return connection;
		}
		catch (SQLException ex) {
			// State 08004 is a refusal, as for too many connections.
			this.cannotConnect = String.valueOf(ex.getSQLState()).matches("08(?!004).*");
			throw ex;
		}
		finally {
			this.borrowers.decrementAndGet();
		}
	}

	/** Runs the task, and then gives the connection back, unless the task has failed. */
	void use(Loan loan, Sql.Task<?> task) throws SQLException {
		Sql sql = loan.sql();
		try {
			task.run(sql);
			loan.restore();
		}
		catch (SQLException | RuntimeException ex) {
			discard(sql.connection());
			throw ex;
		}
		sql.connection().close();
	}

	/**
	 * A pool would lend it again, though it may lead to a server that has turned
	 * read-only. Its successor may lead elsewhere, so the database is examined anew.
	 */
	private void discard(Connection connection) {
		this.schema.forget();
		try (connection) {
			connection.abort(Runnable::run);
		}
		catch (SQLException ex) {
			LOG.log(Level.TRACE, "The pool has noticed that the connection is closed", ex);
		}
	}

	/**
	 * The pause is short at first, to get past a pool's bad connections quickly, and
	 * grows to a second, to spare a database that keeps failing.
	 */
	void pauseAfter(Throwable failure) {
		this.trouble = failure;
		LOG.log(Level.DEBUG, "A connection for locks failed", failure);
		int inARow = this.failures.updateAndGet((count) -> Math.min(100, count + 1));
		LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10L * inARow));
	}

	/** A write has succeeded. */
	void recovered() {
		this.trouble = null;
		this.failures.set(0);
	}

	/** Whether a connection that is given back now would come to the store again. */
	boolean onlyTheStoreWaits() throws SQLException {
		return Pool.hasAtMostWaiting(this.borrowers.get(), this.source) && hasNotAskedLately();
	}

	boolean hasNotAskedLately() {
		return System.nanoTime() - this.lastAsked > SETTLED;
	}

	/** Returns why there is no connection, if that is known. */
	@Nullable Throwable trouble() {
		return this.trouble;
	}

	/**
	 * Whether the last request for a connection failed because the server is out of
	 * reach.
	 */
	boolean cannotConnect() {
		return this.cannotConnect;
	}

	/** A connection, and how it was set up when the pool lent it. */
	record Loan(Sql sql, int timeoutMillis, boolean autoCommit, boolean readOnly) {

		/** Not every pool does this itself. */
		void restore() throws SQLException {
			Connection connection = this.sql.connection();
			connection.setReadOnly(this.readOnly);
			connection.setAutoCommit(this.autoCommit);
			connection.setNetworkTimeout(Runnable::run, this.timeoutMillis);
		}

	}

}
