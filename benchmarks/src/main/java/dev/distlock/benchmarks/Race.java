package dev.distlock.benchmarks;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Lets contenders take turns at one workload, on one server. */
final class Race {

	private static final Duration WARM_UP_TURN = Duration.ofMillis(Benchmarks.scaled(2000));

	private static final int FEWEST_WARM_UP_TURNS = 3;

	private static final int MOST_WARM_UP_TURNS = 20;

	/** The share of the time that the JIT compiler may still work in a steady JVM. */
	private static final double STEADY = 0.02;

	/** For each contender, over all its rounds; twice that through the relay. */
	private static final Duration MEASURED = Duration
		.ofMillis(Benchmarks.scaled(1000) * Long.getLong("benchmarks.seconds", 10));

	private final Rig rig;

	private final int port;

	/** Null on a database, which gets no relay, and whose costs are not counted. */
	private final @Nullable RedisServer redis;

	private final Workload workload;

	Race(Rig rig, RedisServer redis, Workload workload) {
		this(rig, redis.port(), redis, workload);
	}

	/** For a database, whose address the contenders know. */
	Race(Rig rig, Workload workload) {
		this(rig, 0, null, workload);
	}

	private Race(Rig rig, int port, @Nullable RedisServer redis, Workload workload) {
		this.rig = rig;
		this.port = port;
		this.redis = redis;
		this.workload = workload;
	}

	/** Returns each contender's median round by rate. */
	Map<Contender, Result> run(List<Contender> contenders) throws Exception {
		boolean relayed = this.workload.slow() && this.redis != null;
		int port = relayed ? this.rig.own(new DelayLine(this.port)).port() : this.port;
		Map<Contender, Entrant> entrants = new LinkedHashMap<>();
		for (Contender contender : contenders) {
			Entrant entrant = new Entrant("key" + entrants.size() + "-");
			for (int i = 0; i < this.workload.instances(); i++) {
				entrant.instances.add(contender.connector().connect(this.rig, port));
			}
			entrants.put(contender, entrant);
		}
		warmUp(List.copyOf(entrants.values()), relayed);
		// Short rounds even out a drifting machine, but fairness shows only in long ones.
		int rounds = this.workload.contended() ? 5 : 21;
		for (int round = 0; round < rounds; round++) {
			for (Entrant entrant : entrants.values()) {
				Result result = entrant.round(MEASURED.multipliedBy(relayed ? 2 : 1).dividedBy(rounds));
				entrant.rounds.add(result);
				entrant.allWaits.add(result.waits());
			}
		}
		Map<Contender, Result> medians = new LinkedHashMap<>();
		entrants.forEach((contender, entrant) -> medians.put(contender,
				entrant.rounds.stream().sorted(Comparator.comparingDouble(Result::rate)).toList().get(rounds / 2)));
		return medians;
	}

	/**
	 * Gives all contenders the same turns, until the JIT compiler has come to rest. That
	 * takes long when many callers leave it little of the cores.
	 */
	private void warmUp(List<Entrant> entrants, boolean relayed) throws Exception {
		CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
		int turns = 0;
		double compiling;
		do {
			long start = System.nanoTime();
			long compiled = compiler.getTotalCompilationTime();
			warmUpOnce(entrants, relayed);
			compiling = (compiler.getTotalCompilationTime() - compiled) * 1e6 / (System.nanoTime() - start);
			turns++;
		}
		while (turns < FEWEST_WARM_UP_TURNS || (compiling > STEADY && turns < MOST_WARM_UP_TURNS));
		System.err.printf("Warmed up for %d s each; the compiler worked for %.1f%% of the last turns%n",
				WARM_UP_TURN.multipliedBy(turns).toSeconds(), 100 * compiling);
	}

	/** Through the relay contenders mostly sleep, so they can share the cores. */
	private void warmUpOnce(List<Entrant> entrants, boolean relayed) throws Exception {
		if (relayed) {
			this.rig.inParallel(entrants.size(), (number) -> entrants.get(number).round(WARM_UP_TURN));
			return;
		}
		for (Entrant entrant : entrants) {
			entrant.round(WARM_UP_TURN);
		}
	}

	private double redisCpuSeconds() {
		return (this.redis != null) ? RedisLoad.cpuSeconds(this.redis) : 0;
	}

	/**
	 * One round.
	 *
	 * @param rate locks a second
	 * @param waits in microseconds, also those that the round's end found unfinished
	 * @param leastShare the least-served caller's part of an even share
	 * @param scripts calls of scripts for each lock
	 * @param allWaits those of all measured rounds, since one has too few for a rare wait
	 * @param overlaps those of all rounds
	 */
	record Result(double rate, Histogram waits, double leastShare, double redisMicros, double scripts,
			Histogram allWaits, LongAdder overlaps) {

		double p99Millis() {
			return this.waits.getValueAtPercentile(99) / 1000.0;
		}

		double p999Millis() {
			return this.allWaits.getValueAtPercentile(99.9) / 1000.0;
		}

		double longestMillis() {
			return this.allWaits.getMaxValue() / 1000.0;
		}

	}

	private final class Entrant {

		final List<Contender.Locker> instances = new ArrayList<>();

		final List<Result> rounds = new ArrayList<>();

		final Histogram allWaits = new Histogram(3);

		private final LongAdder overlaps = new LongAdder();

		private final String prefix;

		Entrant(String prefix) {
			this.prefix = prefix;
		}

		Result round(Duration length) throws Exception {
			int threads = Race.this.workload.threads();
			Histogram waits = new Histogram(3);
			long[] served = new long[threads];
			AtomicIntegerArray inside = new AtomicIntegerArray(threads);
			AtomicLong end = new AtomicLong();
			CyclicBarrier start = new CyclicBarrier(threads, () -> end.set(System.nanoTime() + length.toNanos()));
			double cpu = redisCpuSeconds();
			long scripts = scripts();
			Race.this.rig.inParallel(threads, (number) -> {
				Histogram own = new Histogram(3);
				start.await();
				served[number] = call(number, end.get(), inside, own);
				synchronized (waits) {
					waits.add(own);
				}
			});
			LongSummaryStatistics counts = LongStream.of(served).summaryStatistics();
			return new Result(counts.getSum() * 1e9 / length.toNanos(), waits, counts.getMin() / counts.getAverage(),
					(redisCpuSeconds() - cpu) * 1e6 / waits.getTotalCount(),
					(double) (scripts() - scripts) / waits.getTotalCount(), this.allWaits, this.overlaps);
		}

		private long scripts() {
			RedisServer redis = Race.this.redis;
			return (redis != null) ? redis.calls("evalsha") + redis.calls("eval") : 0;
		}

		/** Returns how many locks the caller finished before the end. */
		private long call(int number, long end, AtomicIntegerArray inside, Histogram waits) {
			Contender.Locker locker = this.instances.get(number % this.instances.size());
			int slot = Race.this.workload.contended() ? 0 : number;
			String key = this.prefix + slot;
			long served = -1;
			for (long now = System.nanoTime(); now < end; now = System.nanoTime()) {
				long asked = now;
				locker.run(key, () -> {
					if (inside.incrementAndGet(slot) > 1) {
						this.overlaps.increment();
					}
					waits.recordValue((System.nanoTime() - asked) / 1000);
					if (Race.this.workload.slow()) {
						Workload.slowWork();
					}
					inside.decrementAndGet(slot);
				});
				served++;
			}
			return Math.max(0, served);
		}

	}

}
