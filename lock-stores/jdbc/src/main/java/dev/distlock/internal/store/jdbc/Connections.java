package dev.distlock.internal.store.jdbc;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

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

	/** Counts the store's threads that are asking the pool for a connection. */
	private final AtomicInteger borrowers = new AtomicInteger();

	private final AtomicInteger pausesInARow = new AtomicInteger();

	private final DataSource source;

	private final Schema schema;

	private final String keyPrefix;

	private final int timeoutMillis;

	private volatile long lastAsked;

	private volatile @Nullable Throwable lastFailure;

	private volatile boolean unreachable;

	Connections(DataSource source, Schema schema, String keyPrefix, Duration timeout) {
		this.source = source;
		this.schema = schema;
		this.keyPrefix = keyPrefix;
		this.timeoutMillis = (int) Math.min(Integer.MAX_VALUE, timeout.toMillis());
	}

	/** Runs the work on a connection of its own, and pauses if anything fails. */
	void borrowFor(Consumer<? super JdbcRecordStore> work) {
		try {
			Loan loan = borrow();
			if (runOrDiscard(loan, work)) {
				giveBack(loan);
				return;
			}
		}
		catch (SQLException | RuntimeException | Error ex) {
			// The failure has been noted, and the commands stay in their queue.
		}
		pause();
	}

	/**
	 * Only the store's own threads may call this, since a routing {@code DataSource}
	 * would give any other thread its tenant's database.
	 */
	Loan borrow() throws SQLException {
		Connection connection = askPool();
		try {
			int theirTimeout = connection.getNetworkTimeout();
			// This comes first, to limit all that follows. Also, Hikari notices an
			// aborted connection only if it has a setting to restore.
			connection.setNetworkTimeout(Runnable::run, this.timeoutMillis);
			boolean autoCommit = connection.getAutoCommit();
			connection.setAutoCommit(true);
			boolean readOnly = connection.isReadOnly();
			connection.setReadOnly(false);
			return new Loan(this.schema.on(connection, this.source), theirTimeout, autoCommit, readOnly);
		}
		catch (SQLException | RuntimeException | Error ex) {
			discard(connection, ex);
			throw ex;
		}
	}

	private Connection askPool() throws SQLException {
		this.lastAsked = System.nanoTime();
		this.borrowers.incrementAndGet();
		try {
			Connection connection = fetched(this.source.getConnection());
			this.unreachable = false;
			return connection;
		}
		catch (SQLException | RuntimeException | Error ex) {
			if (ex instanceof SQLException refusal) {
				// State 08004 comes from a live server, as for too many connections.
				this.unreachable = String.valueOf(refusal.getSQLState()).matches("08(?!004).*");
			}
			note(ex);
			throw ex;
		}
		finally {
			this.borrowers.decrementAndGet();
		}
	}

	/** Makes a lazy proxy fetch its connection now, before it has a command. */
	private static Connection fetched(Connection connection) throws SQLException {
		try {
			connection.getMetaData();
			return connection;
		}
		catch (SQLException | RuntimeException | Error ex) {
			// Not discarded, which would make such a proxy wait for its pool again.
			try (connection) {
				throw ex;
			}
		}
	}

	/** Returns false if a statement has failed, and the loan has therefore ended. */
	boolean runOrDiscard(Loan loan, Consumer<? super JdbcRecordStore> work) {
		Statements statements = new Statements(loan.sql());
		try {
			work.accept(new JdbcRecordStore(statements, this.keyPrefix));
			statements.throwIfFailed();
			return true;
		}
		catch (SQLException | RuntimeException | Error ex) {
			discard(loan.sql().connection(), ex);
			return false;
		}
	}

	/** Restores the connection's settings, which not every pool does itself. */
	void giveBack(Loan loan) {
		Connection connection = loan.sql().connection();
		try {
			connection.setReadOnly(loan.readOnly());
			connection.setAutoCommit(loan.autoCommit());
			connection.setNetworkTimeout(Runnable::run, loan.timeoutMillis());
			connection.close();
		}
		catch (SQLException | RuntimeException | Error ex) {
			discard(connection, ex);
		}
	}

	/**
	 * The pool would lend the connection again, though its server may have turned
	 * read-only. The next one may lead elsewhere, so the database is examined anew.
	 */
	private void discard(Connection connection, Throwable failure) {
		note(failure);
		this.schema.forget();
		try (connection) {
			connection.abort(Runnable::run);
		}
		catch (SQLException | RuntimeException | Error ex) {
			LOG.log(Level.TRACE, "The pool has noticed that the connection is closed", ex);
		}
	}

	private void note(Throwable failure) {
		this.lastFailure = failure;
		LOG.log(Level.DEBUG, "A connection for locks failed", failure);
	}

	/**
	 * Follows a failure. The pause is short at first, to get past a pool's bad
	 * connections quickly, and grows to a second, to spare a database that keeps failing.
	 */
	void pause() {
		int inARow = this.pausesInARow.updateAndGet((count) -> Math.min(100, count + 1));
		LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10L * inARow));
	}

	/** Notes that a write has succeeded on a new connection. */
	void recovered() {
		this.lastFailure = null;
		this.pausesInARow.set(0);
	}

	/** Whether a connection that is given back now would come to the store again. */
	boolean onlyTheStoreWaits() {
		int ours = this.borrowers.get();
		return ours > 0 && Pool.hasAtMostWaiting(ours, this.source) && System.nanoTime() - this.lastAsked > SETTLED;
	}

	boolean hasFree(int count) {
		return Pool.hasFree(count, this.source);
	}

	@Nullable Throwable lastFailure() {
		return this.lastFailure;
	}

	/** Whether the last request to the pool failed because the server gave no answer. */
	boolean isUnreachable() {
		return this.unreachable;
	}

	/** A connection, and how it was set up when the pool lent it. */
	record Loan(Sql sql, int timeoutMillis, boolean autoCommit, boolean readOnly) {
	}

}
