package dev.distlock.transactions;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.SqlDatabase;
import org.junit.jupiter.api.AutoClose;
import redis.clients.jedis.Jedis;

import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.eventually;

/** A Redis, and a database with one account. */
abstract class AccountTestCase {

	@AutoClose
	final Rig rig = new Rig();

	final RedisServer redis = this.rig.own(new RedisServer());

	SqlDatabase database;

	/** The instance that was started last, and its beans. */
	Instance app;

	Deposits deposits;

	Account account;

	TransactionTemplate transactions;

	void use(SqlDatabase empty) {
		this.database = empty;
		empty.jdbc().execute("CREATE TABLE account (id INT PRIMARY KEY, balance INT)");
		empty.jdbc().execute("INSERT INTO account VALUES (1, 0)");
		empty.jdbc().execute("CREATE TABLE note (id INT)");
	}

	Instance start(Class<?> access, String... settings) {
		List<String> all = new ArrayList<>(this.redis.settings());
		all.addAll(this.database.settings("distributed-lock.wait-time=40s", "spring.jpa.hibernate.ddl-auto=none"));
		this.app = this.rig.start(Rig.with(all, settings), access, Deposits.class).warmedUp();
		this.deposits = this.app.bean(Deposits.class);
		this.account = this.app.bean(Account.class);
		this.transactions = this.app.bean(TransactionTemplate.class);
		return this.app;
	}

	void inTransaction(Runnable work) {
		this.transactions.executeWithoutResult((status) -> work.run());
	}

	int balance() {
		return this.database.jdbc().queryForObject("SELECT balance FROM account", Integer.class);
	}

	boolean isLocked() {
		return this.redis.call((it) -> it.exists("lock:account"));
	}

	void forgetLocks() {
		this.redis.call(Jedis::flushAll);
	}

	/** Stands for work that is long enough for its commit to ask the store. */
	static void workForAWhile() {
		long start = System.nanoTime();
		eventually().until(() -> System.nanoTime() - start > TimeUnit.MILLISECONDS.toNanos(150));
	}

}
