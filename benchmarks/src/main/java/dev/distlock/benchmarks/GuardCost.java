package dev.distlock.benchmarks;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.UnaryOperator;

import dev.distlock.LockRequest;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/** What the commit guard adds to a transaction that reads a row and then writes it. */
final class GuardCost {

	private static final List<Workload> WORKLOADS = List.of(new Workload("1 caller", 1, 1, false, false),
			new Workload("4 instances × 8 callers, one key", 4, 8, true, false));

	private final LongAdder commits = new LongAdder();

	private final SqlDatabase database;

	private GuardCost(SqlDatabase database) {
		this.database = database;
	}

	static void run() throws Exception {
		try (SqlServer server = new SqlServer(Dialect.POSTGRESQL)) {
			for (Workload workload : WORKLOADS) {
				try (Rig rig = new Rig()) {
					new GuardCost(server.newDatabase()).race(rig, workload);
				}
			}
		}
	}

	private void race(Rig rig, Workload workload) throws Exception {
		JdbcTemplate jdbc = this.database.jdbc();
		jdbc.execute("CREATE TABLE counter (name TEXT PRIMARY KEY, total BIGINT NOT NULL)");
		RedisServer redis = rig.own(new RedisServer());
		List<String> onRedis = this.database.settings(redis.settings().toArray(String[]::new));
		List<String> onSql = this.database.storeSettings();
		List<Contender> field = List.of(contender("Redis", onRedis, UnaryOperator.identity()),
				contender("Redis, guarded", onRedis, LockRequest::guardCommit),
				contender("`store: jdbc`", onSql, UnaryOperator.identity()),
				contender("`store: jdbc`, guarded", onSql, LockRequest::guardCommit));
		Map<Contender, Race.Result> results = new Race(rig, redis, workload).run(field);
		Benchmarks.table("The price of the guard: " + workload.name(), "Lock", "Calls/s", "µs each", "Against no guard",
				"p99 wait, ms");
		for (int i = 0; i < field.size(); i++) {
			Race.Result result = Objects.requireNonNull(results.get(field.get(i)));
			Race.Result unguarded = Objects.requireNonNull(results.get(field.get(i - i % 2)));
			Benchmarks.row("%s | %,.0f | %,.0f | %.2f× | %.2f", field.get(i).name(), result.rate(), 1e6 / result.rate(),
					result.rate() / unguarded.rate(), result.p99Millis());
		}
		Assert.state(
				Objects.equals(jdbc.queryForObject("SELECT SUM(total) FROM counter", Long.class), this.commits.sum()),
				"An update was lost");
	}

	private Contender contender(String name, List<String> settings, UnaryOperator<LockRequest> options) {
		this.database.jdbc().update("INSERT INTO counter VALUES (?, 0)", name);
		return new Contender(name, Contender.Role.VARIANT, (rig, port) -> {
			Instance app = rig.start(Rig.with(settings, "distributed-lock.wait-time=" + Contender.WAIT),
					SqlDatabase.Beans.class);
			TransactionTemplate transactions = app.bean(TransactionTemplate.class);
			JdbcTemplate jdbc = app.bean(JdbcTemplate.class);
			return (key, work) -> app.locks().executeWithoutResult(options.apply(LockRequest.of(key)), (lease) -> {
				work.run();
				transactions.executeWithoutResult((status) -> increment(jdbc, name));
				this.commits.increment();
			});
		});
	}

	private static void increment(JdbcTemplate jdbc, String name) {
		long total = Objects
			.requireNonNull(jdbc.queryForObject("SELECT total FROM counter WHERE name = ?", Long.class, name));
		jdbc.update("UPDATE counter SET total = ? WHERE name = ?", total + 1, name);
	}

}
