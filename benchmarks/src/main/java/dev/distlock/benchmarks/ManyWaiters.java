package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

import dev.distlock.support.Heap;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import redis.clients.jedis.Jedis;

/** Whether a waiter costs more among ten times as many. */
final class ManyWaiters {

	private static final int FEW = Benchmarks.scaled(10_000);

	private static final int MANY = 10 * FEW;

	private static final int RUNS = 3;

	/** A large run's threads keep its heap alive until they have idled out. */
	private static final Duration SETTLING = Duration.ofSeconds(8);

	private static final Duration POLL = Duration.ofMillis(2);

	private ManyWaiters() {
	}

	static void run() throws Exception {
		// As many waiters as in a large run warm up, or the small runs would look slow.
		for (boolean distinct : List.of(false, true)) {
			measure(MANY, distinct);
		}
		Benchmarks.table("Asynchronous waiters", "Waiters", "Keys", "µs each to enter", "µs each to be served",
				"Heap bytes each", "Not queued", "Leases lost", "Not served", "Overlaps");
		for (boolean distinct : List.of(false, true)) {
			List<Run> few = new ArrayList<>();
			List<Run> many = new ArrayList<>();
			for (int i = 0; i < RUNS; i++) {
				DelayLine.sleepUntil(System.nanoTime() + SETTLING.toNanos());
				few.add(measure(FEW, distinct));
				many.add(measure(MANY, distinct));
			}
			String keys = distinct ? "distinct" : "one";
			print(FEW, keys, few);
			print(MANY, keys, many);
			Benchmarks.row("Ratio | %s | %.2f× | %.2f× | %.2f× | | | |", keys,
					median(many, Run::entering) / median(few, Run::entering),
					median(many, Run::serving) / median(few, Run::serving),
					median(many, Run::heap) / median(few, Run::heap));
		}
	}

	/** Each run has new instances, so that none inherits tables that have grown. */
	private static Run measure(int count, boolean distinct) throws Exception {
		int keys = distinct ? count : 1;
		try (Rig rig = new Rig()) {
			RedisServer server = rig.own(new RedisServer());
			Jedis redis = rig.own(server.connect());
			redis.getConnection().setSoTimeout((int) Crowd.LIMIT.toMillis());
			Locks holder = rig.own(new Application(server.settings(), List.of()));
			Locks waiting = rig.own(new Application(server.settings(), List.of()));
			// A first waiter connects, subscribes and loads the scripts.
			Crowd first = new Crowd(holder, 1);
			first.enter(waiting, 1);
			Rig.eventually().until(() -> queues(redis) == 1);
			first.drain();

			Crowd crowd = new Crowd(holder, keys);
			long heap = Heap.used();
			long start = System.nanoTime();
			crowd.enter(waiting, count);
			if (distinct) {
				awaitQueues(redis, keys);
			}
			long entering = System.nanoTime() - start;
			long grown = Heap.used() - heap;
			int unqueued = keys - queues(redis);
			Crowd.Outcome outcome = crowd.drain();
			return new Run(entering / 1000.0 / count, outcome.nanos() / 1000.0 / count, (double) grown / count,
					unqueued, outcome);
		}
	}

	/**
	 * A held key with a waiter is two keys in Redis. Unlike a search for the queues,
	 * counting all keys does not hold Redis up.
	 */
	private static void awaitQueues(Jedis redis, int keys) {
		long end = System.nanoTime() + Crowd.LIMIT.toNanos();
		while (redis.dbSize() < 2L * keys && System.nanoTime() < end) {
			DelayLine.sleepUntil(System.nanoTime() + POLL.toNanos());
		}
	}

	private static int queues(Jedis redis) {
		return redis.keys("lock:~q*").size();
	}

	private static void print(int count, String keys, List<Run> runs) {
		Benchmarks.row("%,d | %s | %.1f | %.1f | %,.0f | %,d | %,d | %,d | %d", count, keys,
				median(runs, Run::entering), median(runs, Run::serving), median(runs, Run::heap),
				sum(runs, Run::unqueued), sum(runs, (run) -> run.outcome().lost()),
				sum(runs, (run) -> run.outcome().unserved()), sum(runs, (run) -> run.outcome().overlaps()));
	}

	private static double median(List<Run> runs, ToDoubleFunction<Run> figure) {
		return Profile.median(runs.stream().mapToDouble(figure).toArray());
	}

	private static long sum(List<Run> runs, ToLongFunction<Run> failures) {
		return runs.stream().mapToLong(failures).sum();
	}

	/**
	 * Microseconds and bytes are for each waiter.
	 *
	 * @param unqueued keys that had no queue in Redis just before their release
	 */
	private record Run(double entering, double serving, double heap, int unqueued, Crowd.Outcome outcome) {

	}

}
