package dev.distlock.transactions;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

import javax.sql.DataSource;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import dev.distlock.support.SpringTestCase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@ParameterizedClass
@ValueSource(classes = { Database.Jdbc.class, Database.Jpa.class })
class TransactionTests extends SpringTestCase {

	private final Instance app;

	private final Accounts accounts;

	private final TransactionTemplate transactions;

	private final LockTemplate locks;

	TransactionTests(Class<?> database) {
		this.app = start(
				List.of("distributed-lock.lease-time=1500ms", "distributed-lock.locks.brief.hold-until-commit=false"),
				database, Accounts.class);
		this.accounts = this.app.bean(Accounts.class);
		this.transactions = this.app.bean(TransactionTemplate.class);
		this.locks = this.app.locks();
	}

	@Test
	void lockAndTransactionOnOneMethodLoseNoUpdate() throws Exception {
		this.rig.inParallel(50, (number) -> this.accounts.increment(this::pause));
		assertThat(this.accounts.balance()).isEqualTo(50);
	}

	@Test
	void transactionOpenedByTheCallerLosesNoUpdate() throws Exception {
		this.rig.inParallel(50, (number) -> this.transactions.executeWithoutResult((status) -> {
			this.accounts.increment(this::pause);
			pause();
		}));
		assertThat(this.accounts.balance()).isEqualTo(50);
	}

	@Test
	void keptLockReentersAndIsReleasedByARollback() {
		this.transactions.executeWithoutResult((status) -> {
			this.accounts.increment(this::pause);
			assertThat(this.locks.current()).isEmpty();
			assertStaysLocked("account");
			this.locks.executeWithoutResult(LockRequest.of("account").waitTime(Duration.ZERO), Lease::ensureHeld);
			status.setRollbackOnly();
		});
		assertThat(isLocked("account")).isFalse();
	}

	@Test
	void permitAndOptingOutDoNotWaitForTheCommit() {
		this.transactions.executeWithoutResult((status) -> {
			this.locks.executeWithoutResult(LockRequest.of("permit").permits(2), Lease::ensureHeld);
			this.locks.executeWithoutResult(LockRequest.of("key").name("brief"), Lease::ensureHeld);
			assertThat(this.redis.keys("*")).isEmpty();
		});
	}

	@Test
	void readLockAndSeveralKeysAreKeptUntilTheCommit() {
		this.transactions.executeWithoutResult((status) -> {
			this.locks.executeWithoutResult(LockRequest.of(List.of("a", "b")).shared(), Lease::ensureHeld);
			assertThat(this.redis.keys("*")).containsExactly("lock:a", "lock:b");
		});
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void leaseLostBeforeTheCommitRollsBack() {
		assertRolledBack(() -> this.accounts.increment(() -> lose(this.locks.current().orElseThrow())));
	}

	@Test
	void leaseLostAfterTheCallRollsBackTheCallersTransaction() {
		assertRolledBack(() -> this.transactions.executeWithoutResult((status) -> {
			this.accounts.increment(this::pause);
			lose(this.locks.execute("account", (lease) -> lease));
		}));
	}

	@Test
	void catchingTheLossDoesNotLetTheTransactionCommit() {
		assertRolledBack(() -> this.transactions.executeWithoutResult((status) -> {
			this.accounts.increment(this::pause);
			assertThatExceptionOfType(LockLostException.class)
				.isThrownBy(() -> this.locks.executeWithoutResult("other", this::lose));
		}));
	}

	@Test
	void leaseLostBeforeAnInnerCommitRollsThatBack() {
		assertRolledBack(() -> this.transactions.executeWithoutResult((status) -> this.locks
			.executeWithoutResult("outer", (lease) -> this.accounts.incrementApart(() -> lose(lease)))));
	}

	@Test
	void managerThatIsNoBeanStillChecksAKeptLock() {
		TransactionTemplate own = new TransactionTemplate(new JdbcTransactionManager(this.app.bean(DataSource.class)));
		assertRolledBack(() -> own.executeWithoutResult((status) -> {
			this.app.bean(JdbcTemplate.class).update("UPDATE account SET balance = 1");
			lose(this.locks.execute("account", (lease) -> lease));
		}));
	}

	@Test
	void lossAfterACommitIsNotThrown() {
		this.locks.executeWithoutResult("outer", (lease) -> {
			this.accounts.increment(this::pause);
			lose(lease);
		});
		assertThat(this.accounts.balance()).isEqualTo(1);
	}

	@Test
	void readOnlyTransactionDoesNotSilenceALoss() {
		assertRolledBack(() -> this.locks.executeWithoutResult("outer", (lease) -> {
			this.accounts.balance();
			lose(lease);
		}));
	}

	@Test
	void methodThatSuspendsTheTransactionDoesNotLeaveItItsLock() {
		this.transactions.executeWithoutResult((status) -> {
			this.accounts.outside();
			assertThat(isLocked("outside")).isFalse();
		});
	}

	@Test
	void keptLocksAreReleasedTogetherWhenRedisIsSilent() {
		Relay link = this.rig.own(new Relay(this.redis.port()));
		Instance app = this.rig
			.start(Rig.with(link.settings(), "distributed-lock.command-timeout=1m"), Database.Jdbc.class)
			.warmedUp();
		Future<?> commit = this.rig
			.async(Executors.callable(() -> app.bean(TransactionTemplate.class).executeWithoutResult((status) -> {
				IntStream.range(0, 10)
					.forEach((key) -> app.locks().executeWithoutResult("key" + key, Lease::ensureHeld));
				link.silence();
			})));
		try {
			// Every release has been sent, although none has been answered.
			eventually().atMost(Duration.ofSeconds(20)).until(() -> link.isSilent() && app.holding() == 0);
			assertThat(commit).isNotDone();
		}
		finally {
			link.heal();
		}
		assertThat(commit).succeedsWithin(PATIENCE);
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void fallbackRunsThroughItsOwnAdviceEvenIfItIsPrivate() {
		rival().executeWithoutResult("busy", (lease) -> assertThat(this.accounts.busy()).isTrue());
	}

	private void assertRolledBack(Runnable work) {
		assertThatExceptionOfType(LockLostException.class).isThrownBy(work::run);
		assertThat(this.accounts.balance()).isZero();
	}

	/** Widens the gap in which an update could be lost. */
	private void pause() {
		LockSupport.parkNanos(5_000_000);
	}

	static class Accounts {

		private final JdbcTemplate jdbc;

		Accounts(JdbcTemplate jdbc) {
			this.jdbc = jdbc;
		}

		@DistributedLock(name = "account", waitTime = "40s")
		@Transactional
		void increment(Runnable beforeCommit) {
			addOne(beforeCommit);
		}

		@Transactional(propagation = Propagation.REQUIRES_NEW)
		void incrementApart(Runnable beforeCommit) {
			addOne(beforeCommit);
		}

		private void addOne(Runnable beforeCommit) {
			this.jdbc.update("UPDATE account SET balance = ? WHERE id = 1", balance() + 1);
			beforeCommit.run();
		}

		@DistributedLock(name = "outside")
		@Transactional(propagation = Propagation.NOT_SUPPORTED)
		void outside() {
		}

		@DistributedLock(name = "busy", waitTime = "0", fallback = "isInTransaction")
		boolean busy() {
			return false;
		}

		@Transactional
		@SuppressWarnings("UnusedMethod")
		private boolean isInTransaction() {
			return TransactionSynchronizationManager.isActualTransactionActive();
		}

		@Transactional(readOnly = true)
		int balance() {
			return this.jdbc.queryForObject("SELECT balance FROM account WHERE id = 1", Integer.class);
		}

	}

}
