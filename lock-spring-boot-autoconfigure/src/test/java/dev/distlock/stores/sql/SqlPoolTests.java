package dev.distlock.stores.sql;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.stores.LockContract;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import dev.distlock.support.SqlServer.Product;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.aop.MethodBeforeAdvice;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.Lifecycle;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** The SQL store and the pool that it borrows from. */
@ExtendWith(OutputCaptureExtension.class)
class SqlPoolTests {

	private static final Duration SECONDS = Duration.ofSeconds(5);

	@AutoClose
	private final Rig rig = new Rig();

	/** Where new connections go. Changing its URL is like a switch in DNS. */
	private final DriverManagerDataSource address = new DriverManagerDataSource();

	@ParameterizedTest
	@ValueSource(ints = { 1, 4 })
	void storeFollowsAPoolThatMovesToAnotherDatabase(int size) {
		HikariDataSource pool = pool(SqlDatabase.create(Dialect.H2), size);
		LockTemplate moved = start(pool).locks();
		SqlDatabase target = SqlDatabase.create(Dialect.H2);
		try (Lease rival = this.rig.start(target.storeSettings(), SqlDatabase.Beans.class).locks().acquire("key")) {
			this.address.setUrl(target.url());
			pool.getHikariPoolMXBean().softEvictConnections();
			// A lock that is taken in the old database meanwhile is lost in the move.
			eventually().atMost(SECONDS).ignoreException(LockLostException.class).until(() -> {
				try (Lease second = moved.tryAcquire("key", Duration.ZERO).orElse(null)) {
					return second == null;
				}
			});
			assertThat(rival.isHeld()).isTrue();
		}
	}

	@Test
	void keptConnectionIsNotTakenForALeak(CapturedOutput log) throws SQLException {
		List<HikariDataSource> pools = IntStream.of(1, 4, 1)
			.mapToObj((size) -> pool(SqlDatabase.create(Dialect.H2), size))
			.toList();
		pools.forEach((pool) -> pool.setLeakDetectionThreshold(2000));
		start(pools.get(0));
		start(pools.get(1));
		// A real leak that begins later shows that the threshold has passed.
		pools.get(2).setLeakDetectionThreshold(2500);
		try (Connection leak = pools.get(2).getConnection()) {
			eventually()
				.until(() -> log.getAll().contains("leak detection triggered for " + leak.unwrap(Connection.class)));
		}
		assertThat(log.getAll()).containsOnlyOnce("leak detection triggered");
	}

	@ParameterizedTest
	@ValueSource(strings = { "getMetaData", "prepareStatement", "close" })
	void storeGoesOnExchangingItsConnectionAfterAnErrorIn(String failing) {
		HikariDataSource pool = pool(SqlDatabase.create(Dialect.H2), 4);
		AtomicBoolean failNext = new AtomicBoolean();
		AtomicInteger loansSinceTheError = new AtomicInteger();
		LockTemplate locks = start(new DelegatingDataSource(pool) {

			@Override
			public Connection getConnection() throws SQLException {
				loansSinceTheError.incrementAndGet();
				ProxyFactory connection = new ProxyFactory(pool.getConnection());
				connection.addAdvice((MethodBeforeAdvice) (method, arguments, target) -> {
					boolean isKeeper = Thread.currentThread().getName().startsWith("distlock-jdbc");
					if (isKeeper && method.getName().equals(failing) && failNext.getAndSet(false)) {
						loansSinceTheError.set(0);
						throw new NoClassDefFoundError("on purpose");
					}
				});
				return (Connection) connection.getProxy();
			}

		}).locks();

		failNext.set(true);

		eventually().until(() -> !failNext.get() && loansSinceTheError.get() >= 2);
		eventually().until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 1);
		locks.acquire("key").close();
	}

	@Test
	void storeKeepsItsConnectionFromAnApplicationThatWaitsForOne() throws Exception {
		HikariDataSource pool = pool(SqlDatabase.create(Dialect.H2), 2);
		LockTemplate locks = start(pool).locks();
		this.rig.own(pool.getConnection());
		Future<Connection> waiter = this.rig.async(pool::getConnection);
		try (Lease lease = locks.acquire(LockRequest.of("key").leaseTime(LockContract.SHORT_LEASE))) {
			eventually().during(Duration.ofSeconds(2)).atMost(SECONDS).until(() -> lease.isHeld() && !waiter.isDone());
		}
	}

	@Slow
	@Test
	void connectionsToAPrimaryThatTurnedReadOnlyAreDropped() {
		SqlDatabase demoted = SqlDatabase.on(Product.POSTGRESQL);
		HikariDataSource pool = pool(demoted, 6);
		LockTemplate locks = start(pool).locks();
		eventually().until(() -> pool.getHikariPoolMXBean().getTotalConnections() == 6);
		SqlDatabase promoted = new SqlDatabase(
				SqlDatabase.on(Product.POSTGRESQL).url() + "&options=-c%20default_transaction_read_only=off");
		// Nothing tells the pool, to which its connections still look healthy.
		this.address.setUrl(promoted.url());
		this.rig.own(() -> setReadOnly("off", promoted, demoted));
		setReadOnly("on", promoted, demoted);
		locks.acquire(LockRequest.of("first").waitTime(SECONDS)).close();
		for (int i = 0; i < 12; i++) {
			locks.executeWithoutResult(LockRequest.of("key").waitTime(Duration.ZERO),
					(lease) -> assertThat(promoted.keys("distlock_lock", "1 = 1")).contains("lock:key"));
		}
	}

	/** It also reaches the sessions that are open. */
	private static void setReadOnly(String value, SqlDatabase exempt, SqlDatabase affected) {
		exempt.jdbc().execute("ALTER SYSTEM SET default_transaction_read_only = " + value);
		exempt.jdbc().execute("SELECT pg_reload_conf()");
		eventually()
			.until(() -> value.equals(affected.jdbc().queryForObject("SHOW transaction_read_only", String.class)));
	}

	@Test
	void tenantOfTheThreadThatStartsTheApplicationDoesNotChooseTheDatabase() {
		SqlDatabase main = SqlDatabase.create(Dialect.H2);
		Thread starter = Thread.currentThread();
		AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {

			@Override
			protected Object determineCurrentLookupKey() {
				return (Thread.currentThread() == starter) ? "tenant" : null;
			}

		};
		routing.setDefaultTargetDataSource(new DriverManagerDataSource(main.url()));
		routing
			.setTargetDataSources(Map.of("tenant", new DriverManagerDataSource(SqlDatabase.create(Dialect.H2).url())));
		start(routing).locks()
			.executeWithoutResult("key",
					(lease) -> assertThat(main.keys("distlock_lock", "1 = 1")).containsExactly("lock:key"));
	}

	@Slow
	@Test
	void poolOfReadOnlyConnectionsStillLocks() {
		Instance only = this.rig.start(SqlDatabase.on(Product.MARIADB)
			.through("mysql")
			.storeSettings("spring.datasource.hikari.read-only=true"), SqlDatabase.Beans.class);
		assertThat(only.locks().<Boolean, RuntimeException>execute("key", Lease::isHeld)).isTrue();
	}

	@Slow
	@Test
	void noCallFailsThroughPgBouncerInTransactionMode() throws Exception {
		List<String> settings = SqlServer.behindPgBouncer(SqlDatabase.on(Product.POSTGRESQL), this.rig::own)
			.storeSettings();
		List<Instance> both = List.of(this.rig.start(settings, SqlDatabase.Beans.class),
				this.rig.start(settings, SqlDatabase.Beans.class));
		this.rig.inParallel(6, (number) -> {
			Instance instance = both.get(number % 2);
			for (int i = 0; i < 30; i++) {
				LockRequest request = LockRequest.of(number + ":" + i).waitTime(Duration.ZERO).fenced().guardCommit();
				assertThat(instance.locks().<Boolean, RuntimeException>execute(request, Lease::isHeld)).isTrue();
			}
			assertThat(instance.bean(LockAdmin.class).fleet()).isNotNull();
		});
	}

	/** Unlike Hikari, some pools lend a connection again just as it came back. */
	@Slow
	@Test
	void connectionGoesBackAsItCame() throws SQLException {
		Connection only = this.rig.own(DriverManager.getConnection(SqlDatabase.on(Product.POSTGRESQL).url()));
		only.setAutoCommit(false);
		only.setNetworkTimeout(Runnable::run, 60_000);
		AtomicBoolean lent = new AtomicBoolean();
		Instance app = start(new SingleConnectionDataSource(only, true) {

			@Override
			public Connection getConnection() throws SQLException {
				if (lent.getAndSet(true)) {
					throw new SQLException("The pool is empty");
				}
				return super.getConnection();
			}

		});
		app.locks().acquire("key").close();
		((Lifecycle) app.context()).stop();
		eventually().until(() -> only.getNetworkTimeout() == 60_000 && !only.getAutoCommit());
	}

	@Slow
	@Test
	void applicationNeverGetsAConnectionThatTheStoreHasAborted() {
		SqlDatabase database = SqlDatabase.on(Product.MYSQL);
		HikariDataSource pool = pool(database, 3);
		start(pool);
		JdbcTemplate application = new JdbcTemplate(pool);
		database.jdbc().execute("ALTER TABLE distlock_lock RENAME TO moved_away");
		eventually().during(Duration.ofSeconds(3))
			.until(() -> application.queryForObject("SELECT 1", Integer.class) == 1);
	}

	@Test
	@Slow
	void storeIsNeverWithoutAConnectionThatThePoolCouldLend() {
		HikariDataSource pool = pool(SqlDatabase.create(Dialect.H2), 4);
		Queue<Integer> inUseAtEachRequest = new ConcurrentLinkedQueue<>();

		start(new DelegatingDataSource(pool) {

			@Override
			public Connection getConnection() throws SQLException {
				HikariPoolMXBean counts = pool.getHikariPoolMXBean();
				inUseAtEachRequest.add((counts != null) ? counts.getActiveConnections() : 0);
				return super.getConnection();
			}

		});
		inUseAtEachRequest.clear();
		eventually().until(() -> inUseAtEachRequest.size() >= 3);
		assertThat(inUseAtEachRequest).doesNotContain(0);
	}

	@Test
	void stoppedStoreKeepsNoConnectionAndKeepsOneAgainAfterARestart() {
		HikariDataSource pool = pool(SqlDatabase.create(Dialect.H2), 4);
		Instance app = start(pool);
		((Lifecycle) app.context()).stop();
		eventually().until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 0);
		((Lifecycle) app.context()).start();
		app.locks().acquire("key").close();
		eventually().during(Duration.ofMillis(500)).until(() -> pool.getHikariPoolMXBean().getActiveConnections() > 0);
	}

	private HikariDataSource pool(SqlDatabase database, int size) {
		this.address.setUrl(database.url());
		HikariDataSource pool = this.rig.own(new HikariDataSource());
		pool.setDataSource(this.address);
		pool.setMaximumPoolSize(size);
		pool.setConnectionTimeout(PATIENCE.toMillis());
		return pool;
	}

	private Instance start(DataSource source) {
		return this.rig
			.own(new Instance(List.of("distributed-lock.store=jdbc", "distributed-lock.jdbc.initialize-schema=always"),
					(context) -> context.registerBean(DataSource.class, () -> source)));
	}

}
