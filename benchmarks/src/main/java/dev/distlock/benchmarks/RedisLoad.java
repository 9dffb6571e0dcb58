package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;

import org.springframework.util.Assert;

/** What many holders and many waiters cost Redis itself. */
final class RedisLoad {

	/** Keeps renewals and reports, which are scripts too, out of the figures. */
	private static final String[] QUIET = { "distributed-lock.lease-time=10m", "distributed-lock.fleet-reports=false" };

	private static final String KEY = "key";

	private RedisLoad() {
	}

	static void holders() throws Exception {
		int few = 10;
		int many = 3000;
		Benchmarks.table("Redis's time to take and release a shared lock", "Lock", "µs among 10 holders",
				"µs among 3,000", "Ratio");
		LockRequest request = LockRequest.of(KEY).waitTime(Contender.WAIT);
		compare("reader", few, many, 21, (rig, held, count) -> amongHolders(rig, held, count, request.shared()));
		compare("permit", few, many, 21,
				(rig, held, count) -> amongHolders(rig, held, count, request.permits(many + 1)));
	}

	private static DoubleSupplier amongHolders(Rig rig, List<Lease> held, int count, LockRequest request) {
		RedisServer redis = rig.own(new RedisServer());
		Instance holder = rig.start(redis, QUIET);
		hold(held, holder, request, count);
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

	static void heartbeat() throws Exception {
		Benchmarks.table("Redis's time for a waiting instance's heartbeat", "Lock", "µs with 10 waiting instances",
				"µs with 100", "Ratio");
		compare("10 permits, all taken", 10, 100, 7, RedisLoad::amongWaiters);
	}

	private static DoubleSupplier amongWaiters(Rig rig, List<Lease> held, int count) {
		RedisServer redis = rig.own(new RedisServer());
		int permits = 10;
		LockRequest request = LockRequest.of(KEY).permits(permits).waitTime(Duration.ofMinutes(10));
		Instance holder = rig.start(redis, QUIET);
		hold(held, holder, request, permits);
		for (int i = 0; i < count; i++) {
			rig.start(redis, QUIET).locks().acquireAsync(request).thenCompose(Lease::closeAsync);
		}
		LockAdmin admin = holder.bean(LockAdmin.class);
		Rig.eventually().until(() -> admin.inspect(KEY).queue().size() == count);
		return () -> {
			Scripts scripts = Scripts.during(redis, Duration.ofSeconds(1));
			Assert.state(admin.inspect(KEY).queue().size() == count, "A waiter left the queue");
			return scripts.micros() / scripts.calls();
		};
	}

	static void polling() throws Exception {
		int count = 10_000;
		try (Rig rig = new Rig()) {
			RedisServer redis = rig.own(new RedisServer());
			List<Lease> held = Growth.hold(rig.start(redis, QUIET).locks(), count);
			LockTemplate locks = rig.start(redis).locks();
			CompletableFuture<?>[] waiters = IntStream.range(0, count)
				.mapToObj((number) -> locks.acquireAsync(Growth.request(number)).thenCompose(Lease::closeAsync))
				.toArray(CompletableFuture[]::new);
			// Lets every waiter's first tries end.
			Thread.sleep(5000);
			Duration window = Duration.ofSeconds(10);
			Scripts scripts = Scripts.during(redis, window);
			Assert.state(Stream.of(waiters).noneMatch(CompletableFuture::isDone), "A waiter stopped waiting");
			Growth.close(held);
			CompletableFuture.allOf(waiters).join();
			double rate = scripts.calls() / window.toSeconds();
			Benchmarks.table("Waiters on distinct held keys", "Waiters", "Scripts/s", "For each waiter",
					"Redis's time in scripts");
			Benchmarks.row("%,d | %,.0f | %.3f | %.1f%%", count, rate, rate / count,
					100 * scripts.micros() / (window.toNanos() / 1000.0));
		}
	}

	/**
	 * Each size has a server of its own, so that neither collects the other's garbage.
	 */
	private static void compare(String name, int few, int many, int rounds, Crowd crowd) throws Exception {
		try (Rig rig = new Rig()) {
			List<Lease> held = new ArrayList<>();
			Map<Integer, DoubleSupplier> sizes = new LinkedHashMap<>();
			sizes.put(few, crowd.gather(rig, held, few));
			sizes.put(many, crowd.gather(rig, held, many));
			// The first turn only warms up.
			Profile.takeTurns(sizes, 1, DoubleSupplier::getAsDouble);
			Map<Integer, Double> micros = Profile.takeTurns(sizes, rounds, DoubleSupplier::getAsDouble);
			double amongFew = Objects.requireNonNull(micros.get(few));
			double amongMany = Objects.requireNonNull(micros.get(many));
			Benchmarks.row("%s | %,.1f | %,.1f | %.2f×", name, amongFew, amongMany, amongMany / amongFew);
			Growth.close(held);
		}
	}

	/** One at a time, since readers that wait together count as one holder in Redis. */
	private static void hold(List<Lease> held, Instance holder, LockRequest request, int count) {
		for (int i = 0; i < count; i++) {
			held.add(holder.locks().acquireAsync(request).join());
		}
		Assert.state(holder.bean(LockAdmin.class).inspect(KEY).holders().size() == count, "Holders share a hold");
	}

	private interface Crowd {

		/**
		 * Adds its leases to the list, and returns what measures one round in
		 * microseconds.
		 */
		DoubleSupplier gather(Rig rig, List<Lease> held, int count);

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

		static Scripts during(RedisServer redis, Duration window) {
			Scripts before = of(redis);
			DelayLine.sleepUntil(System.nanoTime() + window.toNanos());
			return of(redis).since(before);
		}

		Scripts since(Scripts before) {
			return new Scripts(this.calls - before.calls, this.micros - before.micros);
		}

	}

}
