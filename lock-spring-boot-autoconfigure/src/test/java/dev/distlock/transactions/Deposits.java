package dev.distlock.transactions;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.Lock;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;

import org.springframework.context.annotation.Lazy;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Adds one to the balance, under each way of taking the lock. */
class Deposits {

	static final LockRequest KEY = LockRequest.named("account");

	private final Account account;

	private final LockTemplate locks;

	private final TransactionTemplate transactions;

	private final Deposits proxy;

	Deposits(Account account, LockTemplate locks, TransactionTemplate transactions, @Lazy Deposits proxy) {
		this.account = account;
		this.locks = locks;
		this.transactions = transactions;
		this.proxy = proxy;
	}

	void deposit(Entry entry) {
		under(entry, () -> this.transactions.executeWithoutResult((status) -> addOne()));
	}

	void under(Entry entry, Runnable work) {
		switch (entry) {
			case ANNOTATION -> this.proxy.annotated(work);
			case FUTURE -> joinUnwrapped(this.proxy.later(work, CompletableFuture.completedFuture(null)));
			case EXECUTE -> this.locks.executeWithoutResult(KEY, (lease) -> work.run());
			case LEASE -> {
				try (Lease ignored = this.locks.acquire(KEY)) {
					work.run();
				}
			}
			case LOCK -> {
				Lock lock = this.locks.asLock(KEY);
				lock.lock();
				try {
					work.run();
				}
				finally {
					lock.unlock();
				}
			}
		}
	}

	private static void joinUnwrapped(CompletableFuture<?> future) {
		try {
			future.join();
		}
		catch (CompletionException ex) {
			throw (RuntimeException) ex.getCause();
		}
	}

	@DistributedLock(name = "account")
	void annotated(Runnable work) {
		work.run();
	}

	@DistributedLock(name = "account")
	CompletableFuture<Void> later(Runnable work, CompletableFuture<Void> end) {
		work.run();
		return end;
	}

	@DistributedLock(name = "account")
	@Transactional(propagation = Propagation.REQUIRES_NEW)
	void depositInANewTransaction() {
		addOne();
	}

	@DistributedLock(name = "account")
	@Transactional(propagation = Propagation.NOT_SUPPORTED)
	void depositWithNoTransaction() {
		addOne();
	}

	@DistributedLock(name = "account", freshReads = false)
	void guardingNoData(Runnable work) {
		work.run();
	}

	private void addOne() {
		this.account.write(this.account.read() + 1);
	}

	enum Entry {

		ANNOTATION, FUTURE, EXECUTE, LEASE, LOCK;

		static List<Entry> blocking() {
			return List.of(ANNOTATION, EXECUTE, LEASE, LOCK);
		}

	}

}
