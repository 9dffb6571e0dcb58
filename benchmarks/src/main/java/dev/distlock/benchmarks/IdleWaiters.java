package dev.distlock.benchmarks;

import java.io.File;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;

import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Cluster;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Rig;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import dev.distlock.support.Topology;
import org.HdrHistogram.Histogram;

import org.springframework.util.Assert;

/** What waiters that do nothing cost the store, its holders and a free key. */
final class IdleWaiters {

	static final Map<String, Function<Rig, Store>> STORES = new LinkedHashMap<>();

	private static final String REDIS = "redis";

	private static final int COUNT = Benchmarks.scaled(10_000);

	private static final Duration SETTLING = Duration.ofMillis(Benchmarks.scaled(5000));

	/** Two rounds of renewals. Two windows outlast a lease that is not renewed. */
	private static final Duration WINDOW = Duration.ofMillis(Benchmarks.scaled(20_000));

	private static final Duration PAUSE = Duration.ofMillis(10);

	static {
		STORES.put(REDIS, (rig) -> redis(rig.own(new RedisServer())));
		STORES.put("cluster", (rig) -> redis(rig.own(new Cluster(false))));
		STORES.put("redlock", IdleWaiters::redlock);
		STORES.put("postgresql", (rig) -> sql(rig.own(new SqlServer(Dialect.POSTGRESQL)).newDatabase()));
		STORES.put("mariadb", (rig) -> sql(rig.own(new SqlServer(Dialect.MARIADB)).newDatabase()));
		STORES.put("mysql", IdleWaiters::mysql);
		STORES.put("h2", (rig) -> sql(SqlDatabase.create(Dialect.H2)));
		STORES.put("memory", (rig) -> new Store(List.of("distributed-lock.store=memory"), List.of(), List.of(), false));
	}

	private IdleWaiters() {
	}

	static void run(Map<String, Function<Rig, Store>> stores) {
		Benchmarks.table(String.format(Locale.ROOT, "%,d idle waiters on as many held keys", COUNT), "Store",
				"Free key, median ms: no waiters", "Among them", "Ratio", "p99 ms: no waiters", "Among them", "Ratio",
				"Calls failed", "Redis's CPU, % of a core", "Leases lost", "Drain, s", "Not served", "Overlaps");
		stores.forEach((name, store) -> {
			double cpu = row(name, store, Version.CURRENT);
			if (name.equals(REDIS)) {
				Baseline.VERSION.ifPresent((baseline) -> Benchmarks.row("%s, against the baseline%s %.2f×%s", name,
						" |".repeat(8), cpu / row(name + ", baseline", store, baseline), " |".repeat(4)));
			}
		});
	}

	/** Returns Redis's share of a core. One store's failure does not stop the others. */
	private static double row(String name, Function<Rig, Store> servers, Version version) {
		try (Rig rig = new Rig()) {
			Store store;
			try {
				store = servers.apply(rig);
			}
			catch (IllegalStateException notInstalled) {
				Benchmarks.row("%s | skipped: %s", name, String.valueOf(notInstalled.getMessage()));
				return Double.NaN;
			}
			return measure(name, rig, store, version);
		}
		catch (Exception ex) {
			Benchmarks.row("%s | failed: %s", name, ex);
			return Double.NaN;
		}
	}

	private static double measure(String name, Rig rig, Store store, Version version) throws Exception {
		Locks holder = rig.own(version.start(store.settings(), store.beans()));
		Locks waiting = store.distributed() ? rig.own(version.start(store.settings(), store.beans())) : holder;
		// These calls only warm up.
		timeFreeKey(rig, waiting, WINDOW.dividedBy(2), Duration.ZERO);
		Calls alone = timeFreeKey(rig, waiting, WINDOW, PAUSE);
		Crowd crowd = new Crowd(holder, COUNT);
		crowd.enter(waiting, COUNT);
		DelayLine.sleepUntil(System.nanoTime() + SETTLING.toNanos());
		double cpu = cpuShare(store);
		Calls among = timeFreeKey(rig, waiting, WINDOW, PAUSE);
		Crowd.Outcome outcome = crowd.drain();
		Benchmarks.row("%s | %s | %s | %,d | %s | %,d | %.1f | %,d | %d", name, compare(alone, among, 50),
				compare(alone, among, 99), alone.failed() + among.failed(),
				store.redis().isEmpty() ? "" : String.format(Locale.ROOT, "%.1f", 100 * cpu), outcome.lost(),
				outcome.nanos() / 1e9, outcome.unserved(), outcome.overlaps());
		return cpu;
	}

	/** Lets one window pass with no calls, and adds up all of the store's servers. */
	private static double cpuShare(Store store) {
		long start = System.nanoTime();
		double before = store.cpuSeconds();
		DelayLine.sleepUntil(start + WINDOW.toNanos());
		return (store.cpuSeconds() - before) * 1e9 / (System.nanoTime() - start);
	}

	private static Calls timeFreeKey(Rig rig, Locks locks, Duration window, Duration pause) throws Exception {
		Future<Calls> calls = rig.async(() -> {
			Histogram nanos = new Histogram(3);
			long failed = 0;
			long end = System.nanoTime() + window.toNanos();
			for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
				try {
					locks.run("free", () -> {
					});
				}
				catch (RuntimeException ex) {
					failed++;
				}
				nanos.recordValue(System.nanoTime() - start);
				DelayLine.sleepUntil(System.nanoTime() + pause.toNanos());
			}
			return new Calls(nanos, failed);
		});
		return calls.get(window.plus(Crowd.LIMIT).toSeconds(), TimeUnit.SECONDS);
	}

	private static String compare(Calls alone, Calls among, double percentile) {
		double without = alone.nanos().getValueAtPercentile(percentile) / 1e6;
		double with = among.nanos().getValueAtPercentile(percentile) / 1e6;
		return String.format(Locale.ROOT, "%.3f | %.3f | %,.2f×", without, with, with / without);
	}

	private static Store redis(Topology servers) {
		return new Store(servers.settings(), List.of(), List.of(servers), true);
	}

	private static Store redlock(Rig rig) {
		List<RedisServer> nodes = Stream.generate(() -> rig.own(new RedisServer())).limit(3).toList();
		return new Store(Rig.with(nodes.get(0).settings(), RedlockNodes.setting(nodes.stream().map(RedisServer::port))),
				List.of(), nodes, true);
	}

	private static Store mysql(Rig rig) {
		Assert.state(new File(System.getProperty("distlock.test.mysqld", "")).isFile(),
				"Name MySQL's server program with -Ddistlock.test.mysqld");
		return sql(rig.own(new SqlServer(Dialect.MYSQL)).newDatabase());
	}

	private static Store sql(SqlDatabase database) {
		return new Store(database.storeSettings(), List.of(SqlDatabase.Beans.class), List.of(), true);
	}

	/**
	 * A running store.
	 *
	 * @param distributed false if the holder and the waiters must share an instance
	 */
	record Store(List<String> settings, List<Class<?>> beans, List<? extends Topology> redis, boolean distributed) {

		double cpuSeconds() {
			return this.redis.stream().mapToDouble(RedisLoad::cpuSeconds).sum();
		}

	}

	/** Failed calls are timed too. */
	private record Calls(Histogram nanos, long failed) {

	}

}
