package dev.distlock.stores.sql;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;

import javax.sql.DataSource;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.sql.TablePrefix;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.jdbc.JdbcStore;
import dev.distlock.stores.LockContract;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer.Product;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** The SQL store and the guard in each mode of a database, and through each driver. */
class SqlDialectTests {

	/** What the first release stored on H2: the time in the session's zone. */
	private static final String LOCAL_TIME = "DATEDIFF(MICROSECOND, TIMESTAMP WITH TIME ZONE '1970-01-01 00:00:00Z', CURRENT_TIMESTAMP(6))";

	@AutoClose
	private final Rig rig = new Rig();

	@ParameterizedTest
	@CsvSource({ "America/New_York, Asia/Tokyo", "Asia/Tokyo, America/New_York" })
	void sessionsInTwoTimeZonesKeepOneClockOnH2(String firstZone, String secondZone) {
		SqlDatabase database = SqlDatabase.create(Dialect.H2);
		Instance first = start(inZone(database, firstZone));
		Instance second = start(inZone(database, secondZone));
		for (List<Instance> pair : List.of(List.of(first, second), List.of(second, first))) {
			try (Lease lease = pair.get(0).locks().acquire("key")) {
				assertThat(pair.get(1).locks().tryAcquire("key", Duration.ZERO)).isEmpty();
				assertThat(pair.get(1).bean(LockAdmin.class).inspect("key").holders().get(0).remaining())
					.isBetween(Duration.ofSeconds(10), Duration.ofSeconds(30));
				assertThat(lease.isHeld()).isTrue();
			}
			assertThat(pair.get(0).bean(LockExecutor.class).jobs().read(null).join().now())
				.as("the time for jobs is UTC")
				.isBetween(Instant.now().minusSeconds(60), Instant.now().plusSeconds(60));
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "America/New_York", "Asia/Tokyo" })
	void rowsOnH2MeanTheSameAsToTheFirstRelease(String zone) {
		SqlDatabase database = inZone(SqlDatabase.create(Dialect.H2), zone);
		LockTemplate locks = start(database).locks();
		database.jdbc()
			.update("INSERT INTO distlock_lock VALUES (?, ?, 0, " + LOCAL_TIME + " + 30000000)", Sql.bytes("lock:old"),
					Sql.bytes("holds 0 old:" + "0".repeat(32) + ":1:x"));
		assertThat(locks.tryAcquire("old", Duration.ZERO)).isEmpty();
		locks.executeWithoutResult("new",
				(lease) -> assertThat(
						database.keys("distlock_lock", "expires_at - " + LOCAL_TIME + " BETWEEN 0 AND 30000000"))
					.containsExactlyInAnyOrder("lock:old", "lock:new"));
	}

	/** The store is not started, since its clean-up would send statements of its own. */
	@Test
	void loneHolderTakesRenewsAndReleasesWithOneStatementEach() {
		SqlDatabase database = SqlDatabase.create(Dialect.H2);
		Schema schema = new Schema(Schema.Part.STORE, TablePrefix.parse(TablePrefix.DEFAULT),
				Schema.Initialization.ALWAYS);
		LockExecutor store = new JdbcStore(new DriverManagerDataSource(database.url()), schema,
				new Prefixes("lock:", Map.of()), Rig.PATIENCE);
		// The first command creates the tables.
		store.inspect("key").join();
		HoldId id = HoldId.of("lone", "0".repeat(32), 1, Mode.EXCLUSIVE);
		database.jdbc().execute("SET QUERY_STATISTICS TRUE");
		store.acquire("key", id, Duration.ofMinutes(1), new AcquireOptions(true, false)).join();
		assertThat(store.renew("key", id, Duration.ofMinutes(1)).join()).isTrue();
		assertThat(store.release("key", id, Duration.ZERO).join()).isTrue();
		assertThat(database.jdbc().queryForList("""
				SELECT LEFT(sql_statement, 6) || ' ' || execution_count FROM information_schema.query_statistics
				WHERE sql_statement LIKE '%lock_key%'""", String.class)).containsExactlyInAnyOrder("INSERT 1",
				"UPDATE 1", "DELETE 1");
	}

	private static SqlDatabase inZone(SqlDatabase database, String zone) {
		return new SqlDatabase(database.url() + ";TIME ZONE=" + zone);
	}

	@ParameterizedTest
	@ValueSource(strings = { "Oracle", "MSSQLServer", "MySQL;DATABASE_TO_LOWER=TRUE", "PostgreSQL" })
	void everyStatementRunsOnH2InTheModeOfAnotherDatabase(String mode) {
		assertEveryStatementRuns(new SqlDatabase(SqlDatabase.create(Dialect.H2).url() + ";MODE=" + mode));
	}

	@Slow
	@Test
	void everyStatementRunsOnMySql() {
		assertEveryStatementRuns(SqlDatabase.on(Product.MYSQL));
	}

	@Slow
	@Test
	void everyStatementRunsOnMariaDbThroughConnectorJ() {
		assertEveryStatementRuns(SqlDatabase.on(Product.MARIADB).through("mysql"));
	}

	private void assertEveryStatementRuns(SqlDatabase database) {
		Instance only = this.rig.start(database.storeSettings("distributed-lock.guard-commit=true"),
				SqlDatabase.Beans.class);
		database.jdbc()
			.update("INSERT INTO distlock_guard VALUES (?, ?, ?, ?)", Sql.bytes("lock:crashed"),
					UUID.randomUUID().toString(), Sql.bytes("gone"), Sql.bytes("application"));
		LockRequest request = LockRequest.of("key").fenced().leaseTime(LockContract.SHORT_LEASE);
		JobStore jobs = only.bean(LockExecutor.class).jobs();
		assertThat(jobs.write(new JobStore.Entry("job", 1, "first"), Duration.ofDays(30)).join()).isTrue();
		assertThat(jobs.write(new JobStore.Entry("job", 1, "first"), Duration.ofDays(30)).join()).isTrue();
		assertThat(jobs.write(new JobStore.Entry("job", 1, "rival"), Duration.ofDays(30)).join()).isFalse();
		assertThat(jobs.read("job").join().entries()).hasSize(1).isEqualTo(jobs.read(null).join().entries());
		long before = only.locks().execute(request, Lease::fencingToken);
		only.locks().executeWithoutResult(request, (lease) -> {
			assertThat(only.bean(TransactionTemplate.class).<Long>execute((status) -> lease.fencingToken()))
				.isGreaterThan(before);
			eventually().until(() -> !only.bean(LockAdmin.class).fleet().holds().isEmpty());
			eventually().until(() -> database.keys("distlock_guard", "1 = 1").equals(List.of("lock:key")));
		});
	}

	@ParameterizedTest
	@ValueSource(strings = { "distributed-lock.store=jdbc", "distributed-lock.guard-commit" })
	void otherDatabaseIsRefusedWithTheSettingAndTheSupportedOnes(String setting) {
		DataSource source = asOracle(new DriverManagerDataSource(SqlDatabase.create(Dialect.H2).url()));
		List<String> settings = List.of("distributed-lock.store=memory", setting.replace("commit", "commit=true"));
		assertThatException().isThrownBy(() -> this.rig.own(new Instance(settings, (context) -> {
			context.registerBean(DataSource.class, () -> source);
			context.register(SqlDatabase.Beans.class);
		})))
			.withStackTraceContaining(setting + " does not support the database 'Oracle'")
			.withStackTraceContaining("distlock a DataSource for PostgreSQL, MySQL, MariaDB or H2");
	}

	/** The tests have no driver for an unsupported database, so H2 gets another name. */
	@SuppressWarnings("unchecked")
	private static <T> T asOracle(T target) {
		ProxyFactory factory = new ProxyFactory(target);
		factory.addAdvice((MethodInterceptor) (call) -> {
			Object result = call.getMethod().getName().equals("getDatabaseProductName") ? "Oracle" : call.proceed();
			return (result instanceof Connection || result instanceof DatabaseMetaData) ? asOracle(result) : result;
		});
		return (T) factory.getProxy();
	}

	private Instance start(SqlDatabase database) {
		return this.rig.start(database.storeSettings(), SqlDatabase.Beans.class);
	}

}
