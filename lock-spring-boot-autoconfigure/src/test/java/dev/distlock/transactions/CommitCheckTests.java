package dev.distlock.transactions;

import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

import javax.sql.DataSource;

import dev.distlock.LockLostException;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.Relay;
import dev.distlock.support.SqlDatabase;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** The question to the store before the commit of long work. */
class CommitCheckTests extends AccountTestCase {

	@BeforeEach
	void open() {
		use(SqlDatabase.create(Dialect.H2));
	}

	@ParameterizedTest
	@ValueSource(strings = { "lettuce", "jedis" })
	void restartOfRedisDuringTheWorkRollsItBack(String client) {
		Instance successor = start(Account.OnJdbc.class);
		start(Account.OnJdbc.class, "distributed-lock.lease-time=10m", "spring.data.redis.client-type=" + client);
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> this.deposits.annotated(() -> inTransaction(() -> {
				int stale = this.account.read();
				this.redis.kill();
				this.redis.start();
				assertThat(this.rig
					.async(Executors.callable(() -> successor.bean(Deposits.class).deposit(Deposits.Entry.ANNOTATION))))
					.succeedsWithin(PATIENCE);
				workForAWhile();
				this.account.write(stale + 100);
			})));
		assertThat(balance()).isEqualTo(1);
	}

	@Test
	void keptKeyIsCheckedHoweverItWasTakenAndWhateverTheManager() {
		start(Account.OnJdbc.class, "distributed-lock.lease-time=10m");
		TransactionTemplate noBean = new TransactionTemplate(
				new JdbcTransactionManager(this.app.bean(DataSource.class)));
		for (TransactionTemplate transaction : List.of(this.transactions, noBean)) {
			for (Deposits.Entry entry : Deposits.Entry.values()) {
				assertThatExceptionOfType(LockLostException.class).as("%s", entry)
					.isThrownBy(() -> transaction.executeWithoutResult((status) -> {
						this.deposits.deposit(entry);
						forgetLocks();
						workForAWhile();
					}));
			}
		}
		assertThat(balance()).isZero();
	}

	@Test
	void questionIsRepeatedWhileRedisIsStillLoading() {
		Relay link = this.rig.own(new Relay(this.redis.port()));
		start(Account.OnJdbc.class, "spring.data.redis.port=" + link.port(), "distributed-lock.lease-time=10m",
				"distributed-lock.fleet-reports=false");
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> this.deposits.annotated(() -> inTransaction(() -> {
				this.account.write(1);
				forgetLocks();
				workForAWhile();
				link.replaceReplyTo("lock:account", "LOADING Redis is loading the dataset in memory");
			})));
		assertThat(balance()).isZero();
	}

	@Test
	void silentStoreLeavesItToTheLocalDeadline() {
		Relay link = this.rig.own(new Relay(this.redis.port()));
		start(Account.OnJdbc.class, "spring.data.redis.port=" + link.port(), "distributed-lock.lease-time=10m",
				"distributed-lock.command-timeout=500ms");
		this.deposits.annotated(() -> {
			inTransaction(() -> {
				this.account.write(1);
				link.silence();
				workForAWhile();
			});
			link.heal();
		});
		assertThat(balance()).isEqualTo(1);
	}

	@Test
	void onlyLongWorkThatWritesCostsACommand() {
		// Reports and the count of replicas are scripts too.
		start(Account.OnJdbc.class, "distributed-lock.fleet-reports=false", "distributed-lock.replicas.acks=0");
		AtomicInteger scripts = new AtomicInteger();
		// A busy machine can stretch any one run, which then says nothing of short work.
		eventually().pollInSameThread().until(() -> {
			long start = System.nanoTime();
			scripts.set(scriptsOf(() -> this.deposits.deposit(Deposits.Entry.ANNOTATION)));
			return System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(100);
		});
		assertThat(scripts).as("the release alone").hasValue(1);
		Runnable longWork = () -> this.deposits.annotated(() -> inTransaction(AccountTestCase::workForAWhile));
		assertThat(scriptsOf(longWork)).isEqualTo(2);
		this.transactions.setReadOnly(true);
		assertThat(scriptsOf(longWork)).isEqualTo(1);
	}

	private int scriptsOf(Runnable work) {
		long before = this.redis.calls("evalsha");
		work.run();
		return (int) (this.redis.calls("evalsha") - before);
	}

}
