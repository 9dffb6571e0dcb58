package dev.distlock.benchmarks;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.benchmarks.Contender.Role;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Rig;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;

import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** The race against the peers that keep their locks in PostgreSQL. */
final class SqlComparison {

	/** By the name under which each runs alone. */
	static final Map<String, Workload> WORKLOADS = new LinkedHashMap<>();

	static {
		WORKLOADS.put("sql:1", new Workload("1 caller", 1, 1, false, false));
		WORKLOADS.put("sql:32", new Workload("32 callers, 32 keys", 1, 32, false, false));
		WORKLOADS.put("sql:4x8", new Workload("4 instances × 8 callers, one key, 1 ms of work", 4, 8, true, true));
		WORKLOADS.put("sql:8x1", new Workload("8 × 1, one key, 1 ms of work", 8, 1, true, true));
	}

	private SqlComparison() {
	}

	static void compare(Collection<Workload> workloads) throws Exception {
		Map<Workload, Map<Contender, Race.Result>> all = new LinkedHashMap<>();
		try (SqlServer server = new SqlServer(Dialect.POSTGRESQL)) {
			for (Workload workload : workloads) {
				SqlDatabase database = server.newDatabase();
				List<Contender> field = new ArrayList<>(
						List.of(distlock("distlock", Role.DEFAULT, Version.CURRENT, database)));
				// In a database of its own, since its tables may differ.
				Baseline.VERSION.ifPresent((version) -> field
					.add(distlock(Contender.BASELINE, Role.BASELINE, version, server.newDatabase())));
				if (workload.contendedLocally()) {
					field.add(distlock(Contender.NO_HANDOFF.name(), Role.VARIANT, Version.CURRENT, database,
							"distributed-lock.local-handoff=0"));
				}
				field.addAll(List.of(shedLock(database), integration(database)));
				try (Rig rig = new Rig()) {
					Map<Contender, Race.Result> results = new Race(rig, workload).run(Comparison.chosen(field));
					Comparison.printOnDatabase("PostgreSQL: " + workload.name(), results);
					all.put(workload, results);
				}
			}
		}
		Comparison.printRatios(all);
	}

	private static Contender distlock(String name, Role role, Version version, SqlDatabase database,
			String... settings) {
		return new Contender(name, role, (rig, port) -> Contender.connect(rig, version,
				database.storeSettings(settings), List.of(SqlDatabase.Beans.class)));
	}

	private static Contender shedLock(SqlDatabase database) {
		database.jdbc()
			.execute("CREATE TABLE shedlock (name VARCHAR(64) PRIMARY KEY, lock_until TIMESTAMP NOT NULL,"
					+ " locked_at TIMESTAMP NOT NULL, locked_by VARCHAR(255) NOT NULL)");
		return ShedLock.on((rig) -> new JdbcTemplateLockProvider(JdbcTemplateLockProvider.Configuration.builder()
			.withJdbcTemplate(new JdbcTemplate(pool(rig, database)))
			.usingDbTime()
			.build()));
	}

	private static Contender integration(SqlDatabase database) {
		new ResourceDatabasePopulator(
				new ClassPathResource("org/springframework/integration/jdbc/schema-postgresql.sql"))
			.execute(new DriverManagerDataSource(database.url()));
		return new Contender("Spring Integration", Role.PEER, (rig, port) -> {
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
