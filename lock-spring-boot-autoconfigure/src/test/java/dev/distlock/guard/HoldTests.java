package dev.distlock.guard;

import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Lock;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.RedlockNodes;
import jakarta.persistence.EntityManager;
import org.hibernate.FlushMode;
import org.hibernate.Session;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Which holds and transactions are guarded, whatever the database. */
@ExtendWith(OutputCaptureExtension.class)
class HoldTests extends GuardTestCase {

	HoldTests() {
		super(Dialect.H2);
	}

	@ParameterizedTest
	@ValueSource(strings = { "guard-commit=true", "locks.account.guard-commit= TRUE", "guard-commit=true,on-lost=log" })
	void settingsTurnItOnAndNothingLetsAStaleCommitPass(String settings) {
		Instance first = start(Stream.of(settings.split(",")).map("distributed-lock."::concat).toArray(String[]::new));
		Instance second = start();
		assertRefused(() -> first.locks().executeWithoutResult(LockRequest.of("1").name("account"), (lease) -> {
			takeOver(second, "account:1");
			commit(first, 50);
		}));
		assertThat(balances()).containsExactly(40);
	}

	@Test
	void reentryKeepsTheFirstClaimAndMayHappenInsideTheTransaction() {
		Instance first = start();
		Instance second = start();
		Bank bank = first.bean(Bank.class);
		bank.deposit(10, () -> bank.deposit(1, () -> {
		}));
		assertRefused(() -> first.locks().executeWithoutResult(ACCOUNT, (lease) -> {
			takeOver(second, "account");
			bank.deposit(10, () -> {
			});
		}));
		assertThat(balances()).containsExactly(40, 41, 50);
	}

	@Test
	void guardedReentryGuardsTheRestOfAnUnguardedHold() {
		Instance first = start();
		Instance second = start();
		assertRefused(() -> first.locks().executeWithoutResult("account", (lease) -> {
			first.bean(Bank.class).deposit(10, () -> {
			});
			takeOver(second, "account");
			commit(first, 99);
		}));
		assertThat(balances()).containsExactly(40, 50);
	}

	@Test
	void holderThatLostItsLockToACallerInTheSameInstanceRollsBack() throws Exception {
		Instance only = start("distributed-lock.max-hold-time=1s", "distributed-lock.lease-time=1s",
				"distributed-lock.on-lost=log");
		Pause stale = new Pause();
		Future<?> late = deposit(only, 10, stale);
		stale.awaitReached();
		deposit(only, 20, () -> {
		}).get();
		stale.end();
		assertThatException().isThrownBy(late::get).withCauseInstanceOf(LockLostException.class);
		assertThat(balances()).containsExactly(40, 60);
	}

	@Test
	void callersThatPassTheLockOnLocallyAllCommit() throws Exception {
		Bank bank = start("distributed-lock.local-handoff=1s").bean(Bank.class);
		this.rig.inParallel(4,
				(number) -> IntStream.range(0, 50).forEach((round) -> bank.deposit(1, Thread::onSpinWait)));
		assertThat(bank.balance()).isEqualTo(240);
		eventually().until(() -> claims().isEmpty());
	}

	@Test
	void redlockIsGuardedToo() throws Exception {
		RedlockNodes nodes = this.rig.own(new RedlockNodes());
		String[] settings = nodes.settings().toArray(String[]::new);
		Pause stale = new Pause();
		Future<?> late = deposit(start(settings), 10, stale);
		stale.awaitReached();
		nodes.nodes().forEach((node) -> node.call((it) -> it.del("lock:account")));
		deposit(start(settings), 20, () -> {
		}).get();
		stale.end();
		assertRefused(late);
	}

	@Test
	void pauseInTheFlushDoesNotKeepASuccessorWaiting() {
		Instance first = start();
		Instance second = start();
		assertRefused(() -> first.bean(Bank.class)
			.deposit(10,
					() -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

						@Override
						public void flush() {
							takeOver(second, "account");
						}

					})));
		assertThat(balances()).containsExactly(40);
	}

	@Test
	void commitAfterTheReleaseRollsBack() {
		Instance only = start("distributed-lock.hold-until-commit=false");
		Lock lock = only.locks().asLock(ACCOUNT);
		lock.lock();
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> only.bean(TransactionTemplate.class).executeWithoutResult((status) -> {
				only.bean(Bank.class).write(50);
				lock.unlock();
			}))
			.withMessageContaining("released before the commit");
		assertThat(balances()).containsExactly(40);
	}

	@Test
	void checkThatFailsRollsBackAndClaimThatFailsRunsNothing() {
		Instance only = start();
		Bank bank = only.bean(Bank.class);
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> bank.deposit(10, () -> this.database.jdbc().execute("DROP TABLE distlock_guard")))
			.withMessageContaining("could not be confirmed");
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> bank.deposit(10, Assertions::fail));
		assertThat(balances()).containsExactly(40);
		assertThat(only.holding()).isZero();
	}

	@Test
	void writesOutsideATransactionAreWarnedOf(CapturedOutput log) {
		Instance only = start();
		only.bean(Bank.class).deposit(10, Thread::onSpinWait);
		assertThat(log).doesNotContain("no read-write");
		only.locks()
			.executeWithoutResult(ACCOUNT, (lease) -> only.bean(Bank.class)
				.write(readOnly(only).execute((status) -> only.bean(Bank.class).balance() + 10)));
		assertThat(log).contains("ended with no read-write transaction");
	}

	@Test
	void transactionThatIsMarkedForRollbackTooLateToStopItsCommitIsChecked() {
		Instance first = start();
		Instance second = start();
		assertRefused(() -> first.bean(Bank.class).deposit(10, () -> {
			takeOver(second, "account");
			TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

				@Override
				public void beforeCommit(boolean readOnly) {
					first.bean(TransactionTemplate.class).executeWithoutResult(TransactionStatus::setRollbackOnly);
				}

			});
		}));
		assertThat(balances()).containsExactly(40);
	}

	@Test
	void changesThatAManualFlushModeDiscardsAreNotWritten() {
		Instance only = start(Bank.Jpa.class);
		only.bean(Bank.class)
			.deposit(10,
					() -> only.bean(EntityManager.class).unwrap(Session.class).setHibernateFlushMode(FlushMode.MANUAL));
		assertThat(balances()).containsExactly(40);
	}

	@Test
	void claimsThatHaveEndedAreDeletedWithNoSweep() {
		Instance only = start();
		only.locks()
			.executeWithoutResult(LockRequest.of(List.of("a", "b")).guardCommit(),
					(lease) -> assertThat(claims()).hasSize(2));
		only.close();
		eventually().until(() -> claims().isEmpty());
	}

}
