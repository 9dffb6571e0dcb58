package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.support.TimeLimits;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a connection for the store, and exchanges it every second: a pool cannot retire
 * one that is out on loan, and takes it for a leak. The old one serves until the new one
 * is there, so an application that has used up its pool cannot leave the store with none.
 * Apart from {@link #stop}, only one thread at a time uses this object.
 */
final class Keeper {

	/** Hikari's least threshold for a leak is two seconds. */
	private static final long TURN = TimeUnit.SECONDS.toNanos(1);

	/** Enough for an idle connection, so that the store hardly ever has two. */
	private static final long BRIEFLY = TimeUnit.MILLISECONDS.toNanos(5);

	private final Connections connections;

	private final Executor borrower;

	private @Nullable CompletableFuture<Connections.Loan> next;

	private volatile boolean stopped;

	/** Returns once it has the first connection. */
	Keeper(Connections connections, Executor borrower) {
		this.connections = connections;
		this.borrower = borrower;
		try {
			Waits.join(next());
		}
		catch (CompletionException ex) {
			Throwable cause = Waits.unwrap(ex);
			throw (cause instanceof RuntimeException unchecked) ? unchecked : new IllegalStateException(
					"distributed-lock cannot reach its database: " + cause.getMessage(), cause);
		}
	}

	/**
	 * Runs until {@link #stop}.
	 * @param first runs first on each connection
	 * @param step then runs over and over, and must be brief
	 */
	void keep(Sql.Task<?> first, Sql.Task<?> step) {
		while (!this.stopped || this.next != null) {
			try {
				CompletableFuture<Connections.Loan> asked = next();
				this.next = null;
				this.connections.use(Waits.join(asked), (sql) -> serve(sql, first, step));
			}
			catch (SQLException | RuntimeException ex) {
				this.connections.pauseAfter(Waits.unwrap(ex));
			}
		}
	}

	private boolean serve(Sql sql, Sql.Task<?> first, Sql.Task<?> step) throws SQLException {
		long start = System.nanoTime();
		if (!this.stopped) {
			first.run(sql);
			this.connections.recovered();
		}
		while (!this.stopped && (System.nanoTime() - start < TURN || !canLetGo())) {
			step.run(sql);
		}
		return true;
	}

	/**
	 * Asks for the next connection. A pool that has no other needs this one back first.
	 */
	private boolean canLetGo() throws SQLException {
		boolean askedBefore = this.next != null;
		CompletableFuture<Connections.Loan> asked = next();
		if (!askedBefore) {
			TimeLimits.awaitEnd(asked, BRIEFLY);
		}
		if (asked.isDone() && !asked.isCompletedExceptionally()) {
			return true;
		}
		// After a refusal this connection serves on, and the pool is asked again.
		if (asked.isCompletedExceptionally() && this.connections.hasNotAskedLately()) {
			this.next = null;
			return false;
		}
		return this.connections.onlyTheStoreWaits();
	}

	private CompletableFuture<Connections.Loan> next() {
		if (this.next == null) {
			this.connections.willAsk();
			this.next = CompletableFuture.supplyAsync(() -> {
				try {
					return this.connections.open();
				}
				catch (SQLException ex) {
					throw new CompletionException(ex);
				}
			}, this.borrower);
		}
		return this.next;
	}

	void stop() {
		this.stopped = true;
	}

}
