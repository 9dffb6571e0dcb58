package dev.distlock.guard;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;

import dev.distlock.LockBusyException;
import dev.distlock.LockRequest;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.internal.sql.Sql;
import dev.distlock.support.Instance;
import dev.distlock.support.SqlDatabase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** What the guard promises on every database. */
abstract class GuardContract extends GuardTestCase {

	private final Pause stale = new Pause();

	private final Dialect dialect;

	GuardContract(Dialect dialect) {
		super(dialect);
		this.dialect = dialect;
	}

	static Stream<Arguments> setups() {
		return Stream.of(Bank.Jdbc.class, Bank.Jpa.class)
			.flatMap((beans) -> Stream.of("READ_COMMITTED", "REPEATABLE_READ")
				.map((level) -> Arguments.of(beans,
						"spring.datasource.hikari.transaction-isolation=TRANSACTION_" + level)));
	}

	@ParameterizedTest
	@MethodSource("setups")
	void staleCommitAfterItsSuccessorsRollsBack(Class<?> beans, String isolation) throws Exception {
		Instance first = start(beans, isolation);
		Future<?> late = deposit(first, 10, this.stale);
		this.stale.awaitReached();
		forgetLocks();
		deposit(start(isolation), 20, () -> {
		}).get();
		this.stale.end();
		assertRefused(late);
		deposit(first, 10, () -> {
		}).get();
		assertThat(balances()).containsExactly(40, 60, 70);
	}

	@ParameterizedTest
	@MethodSource("setups")
	void staleCommitDuringItsSuccessorsWorkRollsBack(Class<?> beans, String isolation) throws Exception {
		Future<?> late = deposit(start(beans, isolation), 10, this.stale);
		this.stale.awaitReached();
		forgetLocks();
		Pause working = new Pause();
		Future<?> successor = deposit(start(isolation), 20, working);
		working.awaitReached();
		this.stale.end();
		assertRefused(late);
		working.end();
		successor.get();
		assertThat(balances()).containsExactly(40, 60);
	}

	@ParameterizedTest
	@MethodSource("setups")
	void staleCommitDuringItsSuccessorsCommitRollsBack(Class<?> beans, String isolation) throws Exception {
		Future<?> late = deposit(start(beans, isolation), 10, this.stale);
		this.stale.awaitReached();
		forgetLocks();
		Pause committing = new Pause();
		Future<?> successor = deposit(afterCheck(start(isolation), committing), 20, () -> {
		});
		committing.awaitReached();
		this.stale.end();
		eventually().until(() -> late.isDone() || isWaitingForARow());
		committing.end();
		successor.get();
		assertRefused(late);
		assertThat(balances()).containsExactly(40, 60);
	}

	@ParameterizedTest
	@MethodSource("setups")
	void staleCommitThatPassedItsCheckIsSeenByItsSuccessor(Class<?> beans, String isolation) throws Exception {
		Future<?> early = deposit(afterCheck(start(beans, isolation), this.stale), 10, () -> {
		});
		this.stale.awaitReached();
		forgetLocks();
		Future<?> successor = deposit(start(isolation), 20, () -> {
		});
		eventually().until(() -> successor.isDone() || isWaitingForARow());
		this.stale.end();
		successor.get();
		early.get();
		assertThat(balances()).containsExactly(40, 50, 70);
	}

	@Test
	void commitThatHangsMakesItsSuccessorBusyAfterTheWaitTime() {
		Future<?> early = deposit(afterCheck(start(), this.stale), 10, () -> {
		});
		this.stale.awaitReached();
		forgetLocks();
		Instance second = start();
		assertThatExceptionOfType(LockBusyException.class)
			.isThrownBy(() -> second.locks()
				.executeWithoutResult(ACCOUNT.waitTime(Duration.ZERO), (lease) -> commit(second, 0)))
			.withMessageContaining("a commit that has not ended");
		assertThat(second.holding()).isZero();
		this.stale.end();
		eventually().until(early::isDone);
		assertThat(balances()).containsExactly(40, 50);
	}

	@ParameterizedTest
	@MethodSource("setups")
	void transactionThatRequiresNewIsCheckedByItselfAndSoIsTheOuterOne(Class<?> beans, String isolation) {
		Instance first = start(beans, isolation);
		Instance second = start(isolation);
		TransactionTemplate inner = new TransactionTemplate(first.bean(PlatformTransactionManager.class));
		inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
		Bank bank = first.bean(Bank.class);
		assertRefused(() -> bank.deposit(10, () -> {
			inner.executeWithoutResult((status) -> bank.write(1));
			takeOver(second, "account");
			assertRefused(() -> inner.executeWithoutResult((status) -> bank.write(2)));
		}));
		assertThat(balances()).containsExactly(1, 40);
	}

	@Test
	void eachKeyIsCheckedAndEachTransaction() {
		Instance first = start();
		Instance second = start();
		List<String> keys = List.of("a", "A", "a ");
		for (String key : keys) {
			assertRefused(() -> first.locks()
				.executeWithoutResult(
						LockRequest.of(keys.stream().map((it) -> it + "é".repeat(511)).toList()).guardCommit(),
						(lease) -> {
							commit(first, keys.indexOf(key));
							takeOver(second, key + "é".repeat(511));
							commit(first, 99);
						}));
			forgetLocks();
		}
		assertThat(balances()).containsExactly(0, 1, 2, 40);
	}

	@Test
	void readOnlyTransactionIsNotChecked() {
		Instance only = start();
		assertThat(only.locks()
			.<Integer, RuntimeException>execute(ACCOUNT,
					(lease) -> readOnly(only).execute((status) -> only.bean(Bank.class).balance())))
			.isEqualTo(40);
	}

	@Test
	void lockInTheSameDatabaseIsGuardedToo() throws Exception {
		Future<?> late = deposit(start("distributed-lock.store=jdbc"), 10, this.stale);
		this.stale.awaitReached();
		this.database.jdbc().execute("DELETE FROM distlock_lock");
		deposit(start("distributed-lock.store=jdbc"), 20, () -> {
		}).get();
		this.stale.end();
		assertRefused(late);
		assertThat(balances()).containsExactly(40, 60);
	}

	@Test
	void claimsOfACrashAreSweptButNotLiveOnesOrThoseOfAnotherApplication() {
		Instance holder = start();
		leaveClaim("other");
		holder.locks().executeWithoutResult(ACCOUNT, (lease) -> {
			// The second sweep shows that the first is over.
			for (int sweep = 0; sweep < 2; sweep++) {
				leaveClaim("application");
				start();
				eventually().until(() -> !claims().contains("lock:crashed in application"));
			}
			assertThat(claims()).containsExactlyInAnyOrder("lock:account", "lock:crashed in other");
			commit(holder, 50);
		});
	}

	private void leaveClaim(String application) {
		this.database.jdbc()
			.update("INSERT INTO distlock_guard (lock_key, mark, hold_id, application) VALUES (?, ?, ?, ?)",
					Sql.bytes("lock:crashed in " + application), UUID.randomUUID().toString(), Sql.bytes("gone"),
					Sql.bytes(application));
	}

	@ParameterizedTest
	@CsvSource({ "READ_COMMITTED, true", "REPEATABLE_READ, false" })
	void underOpenInViewMoreRequestsThanConnectionsAllGetThrough(String isolation, boolean autoCommit) {
		Shop shop = openShop("spring.datasource.hikari.maximum-pool-size=2",
				"spring.datasource.hikari.transaction-isolation=TRANSACTION_" + isolation,
				"spring.datasource.hikari.auto-commit=" + autoCommit);
		assertThat(Stream.generate(shop::buy).limit(40).toList().stream().map(CompletableFuture::join))
			.containsOnly("sold", "sold out")
			.filteredOn("sold"::equals)
			.hasSize(30);
		assertThat(this.database.jdbc().queryForObject("SELECT items FROM stock", Integer.class)).isZero();
	}

	/** Spring can deadlock if one request creates a bean while another looks one up. */
	@Test
	void firstGuardedLockCreatesNoBean() {
		Instance only = start(SqlDatabase.Beans.class);
		SingletonBeanRegistry beans = (SingletonBeanRegistry) only.context().getAutowireCapableBeanFactory();
		String[] atStart = beans.getSingletonNames();
		only.locks().executeWithoutResult(ACCOUNT, (lease) -> assertThat(claims()).contains("lock:account"));
		assertThat(beans.getSingletonNames()).containsExactly(atStart);
	}

	/** The guard's listener is already there, and so comes first. */
	private static Instance afterCheck(Instance instance, Runnable step) {
		instance.bean(AbstractPlatformTransactionManager.class).addListener(new TransactionExecutionListener() {

			@Override
			public void beforeCommit(TransactionExecution transaction) {
				step.run();
			}

		});
		return instance;
	}

	private boolean isWaitingForARow() {
		return this.database.jdbc().queryForObject("SELECT COUNT(*) FROM " + switch (this.dialect) {
			case POSTGRESQL -> "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
			case MARIADB ->
				"information_schema.processlist WHERE db = DATABASE() AND time_ms > 50 AND id <> CONNECTION_ID() AND info LIKE '%distlock_guard%'";
			case MYSQL ->
				"information_schema.processlist WHERE db = DATABASE() AND time > 0 AND id <> CONNECTION_ID() AND info LIKE '%distlock_guard%'";
			case H2 -> "information_schema.sessions WHERE blocker_id IS NOT NULL";
		}, Integer.class) > 0;
	}

}
