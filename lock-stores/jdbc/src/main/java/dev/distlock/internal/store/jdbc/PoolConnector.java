package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

import dev.distlock.internal.store.jdbc.Connections.Loan;
import dev.distlock.internal.store.record.Connector;
import dev.distlock.internal.store.record.RecordStore;
import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.TimeLimits;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one connection as the main one, so that commands get through when the application
 * has used up its pool. A thread exchanges it every second, because a pool cannot retire
 * a connection that is out on loan, and takes it for a leak. The old connection serves
 * until the new one is there.
 */
final class PoolConnector implements Connector {

	/** Hikari's least threshold for a leak is two seconds. */
	private static final long KEPT_FOR = TimeUnit.SECONDS.toNanos(1);

	private static final long CHECK_INTERVAL = TimeUnit.MILLISECONDS.toNanos(50);

	/** Held while the connection is used or exchanged. Fair, so that neither starves. */
	private final Lock lock = new ReentrantLock(true);

	private final Condition exchanged = this.lock.newCondition();

	private final Executor borrower = Threads.pool("jdbc", 1);

	private final Connections connections;

	/** Null while the store is stopped. A thread that is no longer named here ends. */
	private volatile @Nullable Thread keeper;

	/** Written under the lock. */
	private volatile @Nullable Loan kept;

	PoolConnector(Connections connections) {
		this.connections = connections;
	}

	@Override
	public Runnable start() {
		CompletableFuture<Loan> first = borrow();
		try {
			Waits.join(first);
		}
		catch (CompletionException ex) {
			Throwable cause = Waits.unwrap(ex);
			throw (cause instanceof RuntimeException unchecked) ? unchecked : new IllegalStateException(
					"distributed-lock cannot reach its database: " + cause.getMessage(), cause);
		}
		Thread thread = Threads.named("jdbc").newThread(() -> keepUntilStopped(first));
		this.keeper = thread;
		thread.start();
		return () -> {
			this.keeper = null;
			LockSupport.unpark(thread);
			Threads.awaitBriefly(thread);
		};
	}

	@Override
	public void withMain(Consumer<RecordStore> work) {
		this.lock.lock();
		try {
			while (this.kept == null && this.keeper != null) {
				this.exchanged.awaitUninterruptibly();
			}
			Loan loan = this.kept;
			if (loan != null) {
				if (!this.connections.runOrDiscard(loan, work)) {
					this.kept = null;
					LockSupport.unpark(this.keeper);
				}
				return;
			}
		}
		finally {
			this.lock.unlock();
		}
		// The store is stopped, and so keeps no connection.
		withSpare(work);
	}

	@Override
	public void withSpare(Consumer<RecordStore> work) {
		this.connections.borrowFor(work);
	}

	@Override
	public boolean canListen() {
		Loan loan = this.kept;
		return loan != null && loan.sql().hasNotifications();
	}

	/**
	 * It never takes the pool's last connection, nor keeps one that has become the last.
	 */
	@Override
	public void listen(String instanceId, Consumer<String> keys, BooleanSupplier goOn) {
		if (this.connections.hasFree(2)) {
			this.connections.borrowFor((store) -> store.listen(instanceId, keys,
					() -> goOn.getAsBoolean() && this.connections.hasFree(1)));
		}
	}

	@Override
	public @Nullable Throwable lastFailure() {
		return this.connections.lastFailure();
	}

	@Override
	public boolean isUnreachable() {
		return this.connections.isUnreachable();
	}

	private void keepUntilStopped(CompletableFuture<Loan> first) {
		keep(first);
		while (!isStopped()) {
			try {
				keep(borrow());
			}
			catch (OutOfMemoryError noThread) {
				// Commands would wait for ever for a connection if this thread ended.
				this.connections.pause();
			}
		}
		exchangeFor(null);
	}

	private boolean isStopped() {
		return !Thread.currentThread().equals(this.keeper);
	}

	/** If the pool refuses, the old connection serves on. */
	private void keep(CompletableFuture<Loan> request) {
		Loan next;
		try {
			next = await(request);
		}
		catch (CompletionException ex) {
			this.connections.pause();
			return;
		}
		boolean writable = this.connections.runOrDiscard(next, JdbcRecordStore::checkWritable);
		exchangeFor(writable ? next : null);
		if (writable) {
			this.connections.recovered();
		}
		long end = System.nanoTime() + KEPT_FOR;
		while (this.kept != null && !isStopped() && end - System.nanoTime() > 0 && !Thread.interrupted()) {
			LockSupport.parkNanos(end - System.nanoTime());
		}
		if (this.kept == null) {
			this.connections.pause();
		}
	}

	/** A pool that has no other connection needs the old one back first. */
	private Loan await(CompletableFuture<Loan> request) {
		while (!request.isDone()) {
			if (isStopped() || this.connections.onlyTheStoreWaits()) {
				exchangeFor(null);
			}
			TimeLimits.awaitEnd(request, CHECK_INTERVAL);
		}
		return Waits.join(request);
	}

	private void exchangeFor(@Nullable Loan next) {
		Loan old;
		this.lock.lock();
		try {
			old = this.kept;
			this.kept = next;
			this.exchanged.signalAll();
		}
		finally {
			this.lock.unlock();
		}
		if (old != null) {
			this.connections.giveBack(old);
		}
	}

	private CompletableFuture<Loan> borrow() {
		return CompletableFuture.supplyAsync(() -> {
			try {
				return this.connections.borrow();
			}
			catch (SQLException ex) {
				throw new CompletionException(ex);
			}
		}, this.borrower);
	}

}
