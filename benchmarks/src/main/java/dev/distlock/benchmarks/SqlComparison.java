package dev.distlock.benchmarks;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.LockTemplate;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Rig;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;

import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.util.Assert;

/** The race against the peers that keep their locks in PostgreSQL. */
final class SqlComparison {

	private static final List<Workload> WORKLOADS = List.of(new Workload("1 caller", 1, 1, false, false),
			new Workload("32 callers, 32 keys", 1, 32, false, false),
			new Workload("4 instances × 8 callers, one key, 1 ms of work", 4, 8, true, true),
			new Workload("8 × 1, one key, 1 ms of work", 8, 1, true, true));

	/** ShedLock cannot wait, so a refused caller asks again after this. */
	private static final Duration POLL = Duration.ofMillis(10);

	private SqlComparison() {
	}

	static void run() throws Exception {
		try (SqlServer server = new SqlServer(Dialect.POSTGRESQL)) {
			for (Workload workload : WORKLOADS) {
				SqlDatabase database = server.newDatabase();
				List<Contender> field = new ArrayList<>(List.of(distlock("distlock", database)));
				if (workload.contendedLocally()) {
					field.add(distlock(Contender.NO_HANDOFF.name(), database, "distributed-lock.local-handoff=0"));
				}
				field.addAll(List.of(shedLock(database), integration(database)));
				try (Rig rig = new Rig()) {
					print(workload, new Race(rig, server, workload).run(field));
				}
			}
		}
	}

	private static void print(Workload workload, Map<Contender, Race.Result> results) {
		Benchmarks.table("PostgreSQL: " + workload.name(), "Contender", "Locks/s", "p99 wait, ms", "p99.9, ms",
				"Longest, ms", "Least share", "Overlaps");
		results.forEach((contender, result) -> Benchmarks.row("%s | %,.0f | %.2f | %.2f | %.1f | %.2f | %d",
				contender.name(), result.rate(), result.p99Millis(), result.p999Millis(), result.longestMillis(),
				result.leastShare(), result.overlaps().sum()));
		Assert.state(results.values().stream().allMatch((result) -> result.overlaps().sum() == 0),
				"Holders overlapped");
	}

	private static Contender distlock(String name, SqlDatabase database, String... more) {
		List<String> settings = Rig.with(database.storeSettings("distributed-lock.wait-time=" + Contender.WAIT), more);
		return new Contender(name, (rig, port) -> {
			LockTemplate locks = rig.start(settings, SqlDatabase.Beans.class).locks();
			return (key, work) -> locks.executeWithoutResult(key, (lease) -> work.run());
		});
	}

	private static Contender shedLock(SqlDatabase database) {
		database.jdbc()
			.execute("CREATE TABLE shedlock (name VARCHAR(64) PRIMARY KEY, lock_until TIMESTAMP NOT NULL,"
					+ " locked_at TIMESTAMP NOT NULL, locked_by VARCHAR(255) NOT NULL)");
		return new Contender("ShedLock, " + POLL.toMillis() + " ms poll", (rig, port) -> {
			LockProvider provider = new JdbcTemplateLockProvider(JdbcTemplateLockProvider.Configuration.builder()
				.withJdbcTemplate(new JdbcTemplate(pool(rig, database)))
				.usingDbTime()
				.build());
			return (key, work) -> {
				SimpleLock lock = poll(provider, key);
				work.run();
				lock.unlock();
			};
		});
	}

	private static SimpleLock poll(LockProvider provider, String key) {
		while (true) {
			Optional<SimpleLock> lock = provider
				.lock(new LockConfiguration(Instant.now(), key, Contender.LEASE, Duration.ZERO));
			if (lock.isPresent()) {
				return lock.get();
			}
			LockSupport.parkNanos(POLL.toNanos());
		}
	}

	private static Contender integration(SqlDatabase database) {
		new ResourceDatabasePopulator(
				new ClassPathResource("org/springframework/integration/jdbc/schema-postgresql.sql"))
			.execute(new DriverManagerDataSource(database.url()));
		return new Contender("Spring Integration", (rig, port) -> {
			DataSource pool = pool(rig, database);
			DefaultLockRepository repository = new DefaultLockRepository(pool);
			repository.setTransactionManager(new JdbcTransactionManager(pool));
			repository.afterPropertiesSet();
			repository.afterSingletonsInstantiated();
			return Contender.locking(new JdbcLockRegistry(repository, Contender.LEASE)::obtain);
		});
	}

	/** As distlock's, it grows on demand: full pools would exceed the server's limit. */
	private static DataSource pool(Rig rig, SqlDatabase database) {
		HikariDataSource pool = rig.own(new HikariDataSource());
		pool.setJdbcUrl(database.url());
		pool.setMinimumIdle(1);
		return pool;
	}

}
