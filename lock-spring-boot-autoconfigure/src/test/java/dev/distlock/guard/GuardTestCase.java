package dev.distlock.guard;

import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.SqlDatabase;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import redis.clients.jedis.Jedis;

import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/** A {@link Bank}'s database, and a Redis whose losses no renewal notices in time. */
abstract class GuardTestCase {

	static final LockRequest ACCOUNT = LockRequest.of("account").guardCommit();

	@AutoClose
	final Rig rig = new Rig();

	final RedisServer redis = this.rig.own(new RedisServer());

	final SqlDatabase database;

	GuardTestCase(Dialect dialect) {
		this.database = SqlDatabase.create(dialect);
		this.database.jdbc().execute("CREATE TABLE entry (balance INT PRIMARY KEY)");
		this.database.jdbc().execute("INSERT INTO entry VALUES (40)");
	}

	List<String> settings(String... more) {
		return Rig.with(
				Rig.with(
						this.database.settings("distributed-lock.lease-time=10m",
								"distributed-lock.command-timeout=20s", "spring.jpa.hibernate.ddl-auto=none"),
						this.redis.settings().toArray(String[]::new)),
				more);
	}

	Instance start(Class<?> beans, String... settings) {
		return this.rig.start(settings(settings), beans);
	}

	Instance start(String... settings) {
		return start(Bank.Jdbc.class, settings);
	}

	Shop openShop(String... settings) {
		this.database.jdbc().execute("CREATE TABLE stock (id INT PRIMARY KEY, items INT)");
		this.database.jdbc().execute("INSERT INTO stock VALUES (1, 30)");
		return this.rig.own(Shop.start(settings(settings))).getBean(Shop.class);
	}

	void forgetLocks() {
		this.redis.call(Jedis::flushAll);
	}

	/** Makes the holder of the key stale. */
	void takeOver(Instance successor, String key) {
		this.redis.call((it) -> it.del("lock:" + key));
		assertThat(this.rig.async(() -> successor.locks()
			.<Boolean, RuntimeException>execute(LockRequest.of(key).guardCommit(), Lease::isHeld)))
			.succeedsWithin(Rig.PATIENCE);
	}

	Future<?> deposit(Instance instance, int amount, Runnable afterRead) {
		return this.rig.async(Executors.callable(() -> instance.bean(Bank.class).deposit(amount, afterRead)));
	}

	static void commit(Instance instance, int balance) {
		instance.bean(TransactionTemplate.class)
			.executeWithoutResult((status) -> instance.bean(Bank.class).write(balance));
	}

	static TransactionTemplate readOnly(Instance instance) {
		TransactionTemplate reading = new TransactionTemplate(instance.bean(PlatformTransactionManager.class));
		reading.setReadOnly(true);
		return reading;
	}

	List<Integer> balances() {
		return this.database.jdbc().queryForList("SELECT balance FROM entry ORDER BY balance", Integer.class);
	}

	List<String> claims() {
		return this.database.keys("distlock_guard", "1 = 1");
	}

	static void assertRefused(Future<?> commit) {
		assertRefused(commit::get);
	}

	static void assertRefused(ThrowingCallable commit) {
		Throwable thrown = catchThrowable(commit);
		assertThat((thrown instanceof ExecutionException) ? thrown.getCause() : thrown)
			.isInstanceOf(LockLostException.class)
			.hasMessageContaining("commit guard");
	}

}
