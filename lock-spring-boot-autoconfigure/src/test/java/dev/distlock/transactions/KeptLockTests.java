package dev.distlock.transactions;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Consumer;

import javax.sql.DataSource;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.SqlDatabase;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import org.springframework.context.annotation.Import;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

/** A transaction keeps each exclusive key that is taken in it, whichever way. */
class KeptLockTests extends AccountTestCase {

	private LockTemplate locks;

	@BeforeEach
	void open() {
		use(SqlDatabase.create(Dialect.H2));
		this.locks = start(Account.OnJdbc.class).locks();
	}

	@Test
	void keyIsKeptUntilTheCommitAndCanBeTakenAgainInEveryWay() {
		for (Deposits.Entry first : Deposits.Entry.values()) {
			inTransaction(() -> {
				this.deposits.deposit(first);
				assertThat(isLocked()).as("%s", first).isTrue();
				Deposits.Entry.blocking().forEach(this.deposits::deposit);
				assertThat(isLocked()).as("%s", first).isTrue();
			});
			assertThat(isLocked()).as("%s", first).isFalse();
		}
		assertThat(balance()).isEqualTo(25);
	}

	@Test
	void leaseThatIsClosedByItsWorkOrByAnotherThreadIsKeptToo() {
		inTransaction(() -> {
			this.locks.executeWithoutResult("early", Lease::close);
			this.locks.acquireAsync("joined").join().close();
			Lease lease = this.locks.acquire("elsewhere");
			lease.closeAsync().join();
			assertThat(lease.isHeld()).isFalse();
			assertThat(this.redis.keys("*")).containsExactly("lock:early", "lock:elsewhere", "lock:joined");
		});
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void keyIsFreedAtTheLaterOfItsCloseAndTheCommit() {
		Lease lease = this.transactions.execute((status) -> {
			this.deposits.deposit(Deposits.Entry.ANNOTATION);
			return this.locks.acquire(Deposits.KEY);
		});
		lease.ensureHeld();
		assertThat(isLocked()).isTrue();
		lease.close();
		assertThat(isLocked()).isFalse();

		Lock lock = this.locks.asLock(Deposits.KEY);
		inTransaction(lock::lock);
		assertThat(isLocked()).isTrue();
		lock.unlock();
		assertThat(isLocked()).isFalse();

		CompletableFuture<Void> end = new CompletableFuture<>();
		CompletableFuture<Void> result = this.transactions
			.execute((status) -> this.deposits.later(this.account::read, end));
		assertThat(isLocked()).isTrue();
		end.complete(null);
		result.join();
		assertThat(isLocked()).isFalse();
	}

	@Test
	void lockFromOutsideTheTransactionAndAReaderAreReleasedAtOnce() {
		Lease lease = this.locks.acquire("lease");
		Lock lock = this.locks.asLock("lock");
		lock.lock();
		inTransaction(() -> {
			lease.close();
			lock.unlock();
			this.locks.acquire(LockRequest.of("opted-out").holdUntilCommit(false)).close();
			ReadWriteLock both = this.locks.asReadWriteLock("both");
			assertThat(both.readLock().tryLock()).isTrue();
			both.readLock().unlock();
			assertThat(this.redis.keys("*")).isEmpty();
			assertThat(both.writeLock().tryLock()).isTrue();
			both.writeLock().unlock();
			assertThatExceptionOfType(IllegalMonitorStateException.class).isThrownBy(both.writeLock()::unlock);
		});
	}

	@Test
	void openLeaseStillKeepsItsOwnTransactionOut() {
		inTransaction(() -> {
			this.locks.acquire(Deposits.KEY).close();
			try (Lease ignored = this.locks.acquire(Deposits.KEY)) {
				for (Deposits.Entry entry : Deposits.Entry.blocking()) {
					assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> this.deposits.deposit(entry));
				}
			}
			this.deposits.annotated(() -> assertThat(this.locks.tryAcquire(Deposits.KEY, Duration.ZERO)).isEmpty());
		});
	}

	@Test
	void keptKeyCanBeNeitherHandedOverAgainNorResumedWithAUsedText() {
		String used = this.transactions.execute((status) -> this.locks.acquire(Deposits.KEY).handOver(PATIENCE));
		inTransaction(() -> {
			this.locks.resume(used).close();
			assertThat(isLocked()).isTrue();
			assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> this.locks.resume(used));
			try (Lease again = this.locks.acquire(Deposits.KEY)) {
				assertThatIllegalStateException().isThrownBy(() -> again.handOver(PATIENCE))
					.withMessageContaining("after the commit");
			}
		});
		assertThat(isLocked()).isFalse();
	}

	@Test
	void doubleSubmitInOneTransactionRunsOnceButAFailedOneCanBeRepeated() {
		LockRequest submit = Deposits.KEY.waitTime(Duration.ZERO)
			.minHoldTime(Duration.ofMinutes(1))
			.minHoldOnlyOnSuccess();
		AtomicInteger runs = new AtomicInteger();
		inTransaction(() -> {
			assertThatExceptionOfType(ArithmeticException.class)
				.isThrownBy(() -> this.locks.executeWithoutResult(submit, (lease) -> {
					throw new ArithmeticException();
				}));
			for (int i = 0; i < 3; i++) {
				this.locks.tryExecute(submit, (lease) -> runs.incrementAndGet());
			}
		});
		assertThat(runs).hasValue(1);
		assertThat(this.locks.tryAcquire(submit, Duration.ZERO)).isEmpty();
	}

	@Test
	void threadWithKeptKeysWaitsOnlyForTheWaitTimeAndIsToldOfThem() {
		Lock other = this.locks.asLock(LockRequest.of("other").waitTime(Duration.ofMillis(1)));
		Lease rival = this.locks.acquire("other");
		inTransaction(() -> {
			this.deposits.deposit(Deposits.Entry.LOCK);
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(other::lock)
				.withMessageContaining("while holding 'account'");
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(other::lockInterruptibly);
		});
		Future<Boolean> patient = this.rig.async(() -> this.transactions.execute((status) -> {
			other.lock();
			try {
				return true;
			}
			finally {
				other.unlock();
			}
		}));
		this.app.awaitWaiters(1);
		workForAWhile();
		rival.close();
		assertThat(patient).succeedsWithin(PATIENCE);
	}

	@Test
	void keyThatASuspendedTransactionKeepsIsRefusedAtOnce() {
		TransactionTemplate apart = new TransactionTemplate(this.transactions.getTransactionManager(),
				new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW));
		List<Runnable> calls = new ArrayList<>(
				List.of(this.deposits::depositInANewTransaction, this.deposits::depositWithNoTransaction));
		for (Deposits.Entry entry : Deposits.Entry.blocking()) {
			calls.add(() -> apart.executeWithoutResult((status) -> this.deposits.deposit(entry)));
		}
		inTransaction(() -> {
			this.deposits.deposit(Deposits.Entry.ANNOTATION);
			calls.forEach((call) -> assertThatIllegalStateException().isThrownBy(call::run)
				.withMessageContainingAll("'account'", "suspended"));
			apart.executeWithoutResult((status) -> this.deposits.guardingNoData(this.account::read));
		});
		this.deposits.annotated(() -> inTransaction(() -> {
			this.deposits.annotated(this.account::read);
			this.deposits.depositInANewTransaction();
		}));
		assertThat(balance()).isEqualTo(2);
	}

	@Test
	void newTransactionAfterTheCommitTakesTheKeptKey() {
		inTransaction(() -> {
			TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

				@Override
				public void afterCommit() {
					KeptLockTests.this.deposits.depositInANewTransaction();
				}

				@Override
				public void afterCompletion(int status) {
					afterCommit();
				}

			});
			this.deposits.deposit(Deposits.Entry.ANNOTATION);
		});
		assertThat(balance()).isEqualTo(3);
	}

	@Test
	void futureCanFollowOnlyItsOwnCallsSinceItsWorkMayMissTheTransactionsWrites() {
		inTransaction(() -> {
			this.deposits.deposit(Deposits.Entry.FUTURE);
			this.deposits.deposit(Deposits.Entry.FUTURE);
			this.deposits.deposit(Deposits.Entry.ANNOTATION);
			assertThatIllegalStateException().isThrownBy(() -> this.deposits.deposit(Deposits.Entry.FUTURE))
				.withMessageContainingAll("Deposits.later", "'account'", "executeAsync");
		});
		assertThat(balance()).isEqualTo(3);
	}

	@Test
	void keyIsReadAfreshAfterAFutureOrALockThatGuardedNoData() {
		start(Account.OnMyBatis.class);
		Runnable commitsElsewhere = () -> this.database.jdbc().update("UPDATE account SET balance = balance + 10");
		for (Consumer<Runnable> first : List.<Consumer<Runnable>>of(
				(work) -> this.deposits.under(Deposits.Entry.FUTURE, work), this.deposits::guardingNoData)) {
			inTransaction(() -> {
				this.account.read();
				first.accept(() -> {
					this.account.read();
					commitsElsewhere.run();
				});
				this.deposits.deposit(Deposits.Entry.ANNOTATION);
			});
		}
		assertThat(balance()).isEqualTo(22);
	}

	@Test
	void writeOfAnAfterCommitCallbackIsCommittedBeforeTheRelease() {
		for (Deposits.Entry entry : Deposits.Entry.values()) {
			int before = balance();
			assertThat(afterTheCommit(() -> {
				this.deposits.deposit(entry);
				assertThat(isLocked()).isFalse();
				assertThat(balance()).isEqualTo(before + 1);
			})).as("%s", entry).isNull();
		}
	}

	@Test
	void lockInAnAfterCommitCallbackCommitsNothingThatCanStillRollBack() {
		TransactionTemplate nested = new TransactionTemplate(this.transactions.getTransactionManager(),
				new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_NESTED));
		TransactionTemplate apart = new TransactionTemplate(new JdbcTransactionManager(this.app.bean(DataSource.class)),
				new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW));
		Consumer<TransactionStatus> undone = (status) -> {
			this.account.write(10);
			this.deposits.annotated(this.account::read);
			status.setRollbackOnly();
		};
		assertThat(afterTheCommit(() -> this.deposits.annotated(() -> nested.executeWithoutResult(undone)))).isNull();
		assertThat(afterTheCommit(() -> apart.executeWithoutResult(undone))).isNull();
		assertThat(afterTheCommit(() -> nested.executeWithoutResult(undone))).hasMessageContaining("NESTED");
		assertThat(balance()).isZero();
	}

	/** Runs it as a {@code @TransactionalEventListener} runs, and returns its failure. */
	private Throwable afterTheCommit(Runnable listener) {
		AtomicReference<Throwable> failure = new AtomicReference<>(new AssertionError("It did not run"));
		inTransaction(() -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

			@Override
			public int getOrder() {
				return 0;
			}

			@Override
			public void afterCompletion(int status) {
				failure.set(catchThrowable(listener::run));
			}

		}));
		return failure.get();
	}

	@Test
	void workThatASavepointUndoesHasNoMinimumHold() {
		LockRequest submit = LockRequest.of("kept").minHoldTime(Duration.ofMinutes(1)).minHoldOnlyOnSuccess();
		inTransaction(() -> {
			this.locks.executeWithoutResult(submit, Lease::ensureHeld);
			new TransactionTemplate(this.transactions.getTransactionManager(),
					new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_NESTED))
				.executeWithoutResult((nested) -> {
					this.locks.executeWithoutResult(submit.name("undone"), Lease::ensureHeld);
					nested.setRollbackOnly();
				});
		});
		assertThat(this.redis.keys("*")).containsExactly("lock:kept");
	}

	@Test
	void futureThatFailsAfterItClosedItsLeaseHasNoMinimumHold() {
		Instance app = start(Submissions.class);
		inTransaction(() -> {
			assertThat(app.bean(Submissions.class).closeAndFail(app.locks())).isCompletedExceptionally();
			assertThat(this.redis.keys("*")).containsExactly("lock:submit");
		});
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void threadThatEndsInsideItsTransactionLeavesNoKey() throws Exception {
		Thread thread = new Thread(() -> {
			this.transactions.getTransactionManager().getTransaction(null);
			this.locks.acquire("closed").close();
			this.locks.asLock("locked").lock();
		});
		thread.start();
		thread.join();
		eventually().until(() -> this.redis.keys("*").isEmpty());
	}

	@Import(Account.OnJdbc.class)
	static class Submissions {

		@DistributedLock(name = "submit", minHoldTime = "1m", minHoldOnlyOnSuccess = true)
		CompletableFuture<Void> closeAndFail(LockTemplate locks) {
			locks.current().orElseThrow().close();
			return CompletableFuture.failedFuture(new ArithmeticException());
		}

	}

}
