package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.ToDoubleFunction;

import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import redis.clients.jedis.Jedis;

/** Where a lock's time goes on this machine. */
final class Profile {

	private static final int ROUNDS = 41;

	private static final long TURN = Duration.ofMillis(100).toNanos();

	private Profile() {
	}

	static void run() throws Exception {
		try (Rig rig = new Rig()) {
			RedisServer redis = rig.own(new RedisServer());
			int delayed = rig.own(new DelayLine(redis.port())).port();
			ExecutorService other = Executors.newSingleThreadExecutor();
			rig.<AutoCloseable>own(other::shutdown);
			Contender.Locker lock = Contender.DISTLOCK.connector().connect(rig, redis.port());
			Contender.Locker floor = Contender.FLOOR.connector().connect(rig, redis.port());
			Map<String, Runnable> steps = new LinkedHashMap<>();
			steps.put("Waking a thread, and being woken",
					() -> CompletableFuture.runAsync(Profile::nothing, other).join());
			steps.put("PING on a plain socket", rig.own(redis.connect())::ping);
			steps.put("PING through Lettuce", rig.own(Contender.factory(rig, redis.port()).getConnection())::ping);
			steps.put("Lock and unlock: the floor", () -> floor.run("floor", Profile::nothing));
			steps.put("Lock and unlock: distlock", () -> lock.run("key", Profile::nothing));
			steps.put("PING on a plain socket, through the relay", rig.own(new Jedis("127.0.0.1", delayed))::ping);
			steps.put("1 ms of work", Workload::slowWork);
			Benchmarks.table("Where the time goes", "One thread", "Mean µs");
			// The first pass only warms up.
			takeTurns(steps, ROUNDS / 3, Profile::micros);
			takeTurns(steps, ROUNDS, Profile::micros)
				.forEach((name, micros) -> Benchmarks.row("%s | %.0f", name, micros));
		}
	}

	/** Returns each step's median round. Short turns even out a drifting machine. */
	static <K, S> Map<K, Double> takeTurns(Map<K, S> steps, int rounds, ToDoubleFunction<S> turn) {
		Map<K, double[]> turns = new LinkedHashMap<>();
		for (int round = 0; round < rounds; round++) {
			for (Map.Entry<K, S> step : steps.entrySet()) {
				turns.computeIfAbsent(step.getKey(), (name) -> new double[rounds])[round] = turn
					.applyAsDouble(step.getValue());
			}
		}
		Map<K, Double> medians = new LinkedHashMap<>();
		turns.forEach((name, all) -> medians.put(name, median(all)));
		return medians;
	}

	static double median(double[] values) {
		return Arrays.stream(values).sorted().toArray()[values.length / 2];
	}

	private static void nothing() {
	}

	/** Repeats the step for one turn, and returns its mean time. */
	static double micros(Runnable step) {
		long start = System.nanoTime();
		int calls = 0;
		while (System.nanoTime() - start < TURN) {
			step.run();
			calls++;
		}
		return (System.nanoTime() - start) / 1000.0 / calls;
	}

}
