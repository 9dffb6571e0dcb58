package dev.distlock.transactions;

import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.Supplier;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer.Product;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** A lock inside a transaction that may go on reading old data. */
class SnapshotTests extends AccountTestCase {

	@Slow
	@ParameterizedTest
	@EnumSource(names = { "MYSQL", "MARIADB" })
	void queryOfAnotherTableIsRefusedOnTheDefaults(Product product) {
		open(product);
		for (Deposits.Entry entry : Deposits.Entry.values()) {
			assertRefused(() -> afterAQuery(() -> this.deposits.deposit(entry)));
			inTransaction(() -> this.deposits.deposit(entry));
		}
		assertThat(balance()).isEqualTo(Deposits.Entry.values().length);
	}

	@Slow
	@ParameterizedTest
	@CsvSource({ "POSTGRESQL, ISOLATION_READ_COMMITTED, false", "POSTGRESQL, ISOLATION_REPEATABLE_READ, true",
			"POSTGRESQL, ISOLATION_SERIALIZABLE, true", "MYSQL, ISOLATION_READ_COMMITTED, false",
			"MYSQL, ISOLATION_SERIALIZABLE, false", "MARIADB, ISOLATION_READ_COMMITTED, false",
			"MARIADB, ISOLATION_SERIALIZABLE, false" })
	void onlyAnIsolationLevelWithASnapshotIsRefused(Product product, String isolation, boolean refused) {
		open(product);
		this.transactions.setIsolationLevelName(isolation);
		inTransaction(this::deposit);
		if (refused) {
			assertRefused(() -> afterAQuery(this::deposit));
			return;
		}
		afterAQuery(() -> {
			this.database.jdbc().update("UPDATE account SET balance = 10");
			deposit();
		});
		assertThat(balance()).isEqualTo(11);
	}

	@Slow
	@Test
	void eachFixThatTheRefusalNamesWorks() {
		open(Product.MYSQL, "distributed-lock.locks.mail.fresh-reads=false");
		this.deposits.annotated(() -> afterAQuery(this::deposit));
		afterAQuery(this.deposits::depositInANewTransaction);
		afterAQuery(this.deposits::depositWithNoTransaction);
		assertThat(balance()).isEqualTo(3);
		afterAQuery(() -> {
			this.deposits.guardingNoData(() -> assertThat(isLocked()).isTrue());
			this.app.locks().executeWithoutResult(LockRequest.of("sms").freshReads(false), Lease::ensureHeld);
			this.app.locks().executeWithoutResult(LockRequest.named("mail"), Lease::ensureHeld);
		});
	}

	@Slow
	@Test
	void keptKeyIsTakenAgainButAFurtherOneIsRefused() {
		open(Product.MYSQL);
		inTransaction(() -> {
			Deposits.Entry.blocking().forEach((entry) -> {
				this.deposits.deposit(entry);
				this.deposits.guardingNoData(this.account::read);
			});
			assertThatIllegalStateException()
				.isThrownBy(() -> this.app.locks().acquire(LockRequest.of(List.of("account", "other"))));
		});
		assertThat(balance()).isEqualTo(4);
	}

	@Slow
	@Test
	void afterCommitCallbackThatHasReadGetsANewSnapshot() {
		open(Product.MYSQL);
		inTransaction(() -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

			@Override
			public void afterCommit() {
				SnapshotTests.this.account.read();
				SnapshotTests.this.database.jdbc().update("UPDATE account SET balance = 10");
				deposit();
			}

		}));
		assertThat(balance()).isEqualTo(11);
	}

	@Slow
	@Test
	void adapterAndResumedLeaseAreExempt() {
		open(Product.MYSQL, "distributed-lock.adapters.lock-registry.enabled=true");
		String handedOver = this.app.locks().acquire("article").handOver(PATIENCE);
		afterAQuery(() -> {
			Lock lock = this.app.bean(LockRegistry.class).obtain("account");
			assertThat(lock.tryLock()).isTrue();
			lock.unlock();
			assertThat(isLocked()).isFalse();
			this.app.locks().resume(handedOver).close();
		});
	}

	@Slow
	@Test
	void lazyConnectionIsNotFetchedForTheCheck() {
		open(Product.MYSQL);
		HikariDataSource pool = this.app.bean(HikariDataSource.class);
		DataSource lazy = new LazyConnectionDataSourceProxy(pool);
		new TransactionTemplate(new JdbcTransactionManager(lazy)).executeWithoutResult((status) -> {
			this.app.locks().acquire("first").close();
			assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
			new JdbcTemplate(lazy).queryForList("SELECT id FROM note");
			assertThatIllegalStateException().isThrownBy(this::deposit).withMessageContaining("snapshot");
		});
	}

	@Slow
	@Test
	void checkOfATransactionWithNoStatementSendsNone() {
		open(Product.MYSQL, "spring.datasource.hikari.maximum-pool-size=1");
		JdbcTemplate jdbc = this.app.bean(JdbcTemplate.class);
		Function<Runnable, Long> statements = (work) -> {
			Supplier<Long> sent = () -> jdbc.queryForObject("SHOW SESSION STATUS LIKE 'Questions'",
					(row, number) -> row.getLong(2));
			long before = sent.get();
			inTransaction(work);
			return sent.get() - before;
		};
		long unlocked = statements.apply(this.account::read);
		assertThat(statements.apply(() -> this.deposits.annotated(this.account::read))).isEqualTo(unlocked);
	}

	@Test
	void driverThatCannotTellIsRefusedOnlyAboveReadCommitted() {
		use(SqlDatabase.create(Dialect.H2));
		start(Account.OnJdbc.class);
		afterAQuery(this::deposit);
		this.transactions.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
		assertRefused(() -> afterAQuery(this::deposit));
		assertRefused(() -> afterAQuery(() -> {
			try {
				this.app.locks().acquireAsync(Deposits.KEY).join();
			}
			finally {
				this.app.awaitIdle();
			}
		}));
		deposit();
		assertThat(balance()).isEqualTo(2);
	}

	@Test
	void myBatisReadsTheDatabaseAgainUnlessTheLockGuardsNoData() {
		use(SqlDatabase.create(Dialect.H2));
		start(Account.OnMyBatis.class, "distributed-lock.locks.mail.fresh-reads=false");
		inTransaction(() -> {
			assertThat(this.account.read()).isZero();
			this.database.jdbc().update("UPDATE account SET balance = 10");
			this.app.locks()
				.executeWithoutResult(LockRequest.named("mail"), (lease) -> assertThat(this.account.read()).isZero());
			deposit();
		});
		assertThat(balance()).isEqualTo(11);
	}

	private void open(Product product, String... settings) {
		use(SqlDatabase.on(product));
		start(Account.OnJdbc.class, settings);
	}

	private void deposit() {
		this.deposits.deposit(Deposits.Entry.ANNOTATION);
	}

	private void afterAQuery(Runnable work) {
		inTransaction(() -> {
			this.app.bean(JdbcTemplate.class).queryForList("SELECT id FROM note");
			work.run();
		});
	}

	private void assertRefused(Runnable call) {
		assertThatIllegalStateException().isThrownBy(call::run)
			.withMessageContainingAll("'account'", "snapshot from before the lock", "outside the transaction",
					"READ COMMITTED", "freshReads");
		assertThat(isLocked()).isFalse();
	}

}
