package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Topology;

import org.springframework.util.Assert;

/** What many holders and many waiters cost Redis itself. */
final class RedisLoad {

	/** Keeps renewals and reports, which are scripts too, out of the figures. */
	private static final String[] QUIET = { "distributed-lock.lease-time=10m", "distributed-lock.fleet-reports=false" };

	private static final String KEY = "key";

	private static final int FEW = 10;

	private static final int MANY_HOLDERS = 3000;

	private static final int MANY_INSTANCES = 100;

	private static final int PERMITS = 10;

	private RedisLoad() {
	}

	static void holders() throws Exception {
		Benchmarks.table("Redis's time to take and release a shared lock", "Lock", "µs among 10 holders",
				"µs among 3,000", "Ratio");
		LockRequest request = LockRequest.of(KEY).waitTime(Contender.WAIT);
		holders("reader", request.shared());
		holders("permit", request.permits(MANY_HOLDERS + 1));
	}

	private static void holders(String name, LockRequest request) throws Exception {
		try (Rig rig = new Rig()) {
			List<Lease> held = new ArrayList<>();
			compare(name, 21, amongHolders(rig, held, FEW, request), amongHolders(rig, held, MANY_HOLDERS, request));
			Growth.close(held);
		}
	}

	/** Each crowd has its own server, so that neither collects the other's garbage. */
	private static DoubleSupplier amongHolders(Rig rig, List<Lease> held, int count, LockRequest request) {
		RedisServer redis = rig.own(new RedisServer());
		held.addAll(hold(rig.start(redis, QUIET), KEY, request, count));
		LockTemplate locks = rig.start(redis, QUIET).locks();
		int calls = 50;
		return () -> {
			Scripts before = Scripts.of(redis);
			for (int i = 0; i < calls; i++) {
				locks.acquire(request).close();
			}
			return Scripts.of(redis).since(before).micros() / calls;
		};
	}

	/**
	 * The same instances wait in short queues or in one long one. Fewer instances would
	 * leave Redis idle and its caches cold, which would flatter the ratio.
	 */
	static void heartbeat() throws Exception {
		Benchmarks.table("Redis's time for a waiting instance's heartbeat", "Lock", "µs with 10 instances in its queue",
				"µs with 100", "Ratio");
		try (Rig rig = new Rig()) {
			RedisServer redis = rig.own(new RedisServer());
			Instance holder = rig.start(redis, QUIET);
			List<Instance> waiting = Stream.generate(() -> rig.start(redis, QUIET).warmedUp())
				.limit(MANY_INSTANCES)
				.toList();
			compare(PERMITS + " permits, all taken", 5, () -> inQueuesOf(FEW, redis, holder, waiting),
					() -> inQueuesOf(MANY_INSTANCES, redis, holder, waiting));
		}
	}

	private static double inQueuesOf(int length, RedisServer redis, Instance holder, List<Instance> waiting) {
		List<Lease> held = new ArrayList<>();
		List<CompletableFuture<?>> waiters = new ArrayList<>();
		LockAdmin admin = holder.bean(LockAdmin.class);
		for (int first = 0; first < waiting.size(); first += length) {
			String key = KEY + first;
			LockRequest request = LockRequest.of(key).permits(PERMITS).waitTime(Contender.WAIT);
			held.addAll(hold(holder, key, request, PERMITS));
			for (Instance instance : waiting.subList(first, first + length)) {
				waiters.add(instance.locks().acquireAsync(request).thenCompose(Lease::closeAsync));
			}
			Rig.eventually().until(() -> admin.inspect(key).queue().size() == length);
		}
		// Counts once the waiters' first tries have ended.
		DelayLine.sleepUntil(System.nanoTime() + Duration.ofMillis(500).toNanos());
		Scripts before = Scripts.of(redis);
		DelayLine.sleepUntil(System.nanoTime() + Duration.ofSeconds(1).toNanos());
		Scripts scripts = Scripts.of(redis).since(before);
		Assert.state(waiters.stream().noneMatch(CompletableFuture::isDone), "A waiter stopped waiting");
		Growth.close(held);
		waiters.forEach(CompletableFuture::join);
		return scripts.micros() / scripts.calls();
	}

	/** Returns the CPU time that all masters have used since they started. */
	static double cpuSeconds(Topology redis) {
		return redis.onMasters((master) -> master.info("cpu"))
			.stream()
			.flatMap(String::lines)
			.filter((line) -> line.matches("used_cpu_(sys|user):.*"))
			.mapToDouble((line) -> Double.parseDouble(line.substring(line.indexOf(':') + 1)))
			.sum();
	}

	/** Each supplier measures one round, in microseconds. */
	private static void compare(String name, int rounds, DoubleSupplier few, DoubleSupplier many) {
		Map<String, DoubleSupplier> sizes = Map.of("few", few, "many", many);
		// The first turn only warms up.
		Profile.takeTurns(sizes, 1, DoubleSupplier::getAsDouble);
		Map<String, Double> micros = Profile.takeTurns(sizes, rounds, DoubleSupplier::getAsDouble);
		double amongFew = Objects.requireNonNull(micros.get("few"));
		double amongMany = Objects.requireNonNull(micros.get("many"));
		Benchmarks.row("%s | %,.1f | %,.1f | %.2f×", name, amongFew, amongMany, amongMany / amongFew);
	}

	/** One at a time, since readers that wait together count as one holder in Redis. */
	private static List<Lease> hold(Instance holder, String key, LockRequest request, int count) {
		List<Lease> held = Stream.generate(() -> holder.locks().acquireAsync(request).join()).limit(count).toList();
		Assert.state(holder.bean(LockAdmin.class).inspect(key).holders().size() == count, "Holders share a hold");
		return held;
	}

	/** A script's time includes its commands', so their own lines are left out. */
	private record Scripts(double calls, double micros) {

		private static final Pattern LINE = Pattern.compile("cmdstat_eval\\w*:calls=(\\d+),usec=(\\d+)");

		static Scripts of(RedisServer redis) {
			Matcher line = LINE.matcher(redis.call((it) -> it.info("commandstats")));
			double calls = 0;
			double micros = 0;
			while (line.find()) {
				calls += Long.parseLong(line.group(1));
				micros += Long.parseLong(line.group(2));
			}
			return new Scripts(calls, micros);
		}

		Scripts since(Scripts before) {
			return new Scripts(this.calls - before.calls, this.micros - before.micros);
		}

	}

}
