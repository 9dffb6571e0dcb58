package dev.distlock.guard;

import dev.distlock.LockRequest;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** The guard on each database. */
class GuardTests {

	@Nested
	class H2 extends GuardContract {

		H2() {
			super(Dialect.H2);
		}

	}

	@Slow
	@Nested
	class Postgres extends GuardContract {

		Postgres() {
			super(Dialect.POSTGRESQL);
		}

		@Test
		void serializationFailureOfItsOwnLeavesTheHolderFreeToTryAgain() {
			Instance only = start("spring.datasource.hikari.transaction-isolation=TRANSACTION_SERIALIZABLE");
			Bank bank = only.bean(Bank.class);
			TransactionTemplate transactions = only.bean(TransactionTemplate.class);
			only.locks().executeWithoutResult(ACCOUNT, (lease) -> {
				assertThatException().isThrownBy(() -> transactions.executeWithoutResult((status) -> {
					bank.write(bank.balance() + 10);
					assertThat(this.rig.async(() -> transactions.execute((rival) -> {
						bank.write(bank.balance() + 1);
						return true;
					}))).succeedsWithin(Rig.PATIENCE);
				})).withStackTraceContaining("could not serialize");
				bank.deposit(10, Thread::onSpinWait);
			});
			assertThat(balances()).containsExactly(40, 41, 51);
		}

		@Test
		void serializableTransactionsOnDisjointRowsAllCommit() throws Exception {
			Instance only = start("spring.datasource.hikari.transaction-isolation=TRANSACTION_SERIALIZABLE");
			// PostgreSQL soon learns that the table is small, and then reads all of it.
			this.database.jdbc().execute("ANALYZE distlock_guard");
			this.rig.inParallel(8, (number) -> {
				for (int i = 0; i < 50; i++) {
					int balance = 100 * (number + 1) + i;
					only.locks()
						.executeWithoutResult(LockRequest.of("account" + number).guardCommit(),
								(lease) -> commit(only, balance));
				}
			});
			assertThat(balances()).hasSize(401);
		}

	}

	@Slow
	@Nested
	class Maria extends GuardContract {

		Maria() {
			super(Dialect.MARIADB);
		}

	}

	@Slow
	@Nested
	class MySql extends GuardContract {

		MySql() {
			super(Dialect.MYSQL);
		}

	}

}
