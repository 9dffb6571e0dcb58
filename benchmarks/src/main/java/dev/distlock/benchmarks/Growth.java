package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Heap;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Topology;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** How costs grow with the number of leases, waiters and instances. */
final class Growth {

	private static final Duration WAIT = Duration.ofMinutes(2);

	private Growth() {
	}

	static void leases() throws Exception {
		Benchmarks.table("Leases held for three renewals", "Leases", "Lost", "Threads", "Connections",
				"Heap bytes each");
		for (int count : List.of(10_000, 100_000)) {
			try (Rig rig = new Rig()) {
				RedisServer redis = rig.own(new RedisServer());
				LockTemplate locks = rig.start(Topology.standalone(rig.own(new DelayLine(redis.port())).port()))
					.locks();
				close(hold(locks, 2000));
				long heap = Heap.used();
				List<Lease> leases = hold(locks, count);
				long renewed = redis.calls("evalsha") + 3L * count;
				Rig.eventually()
					.pollInterval(Duration.ofSeconds(1))
					.atMost(WAIT)
					.until(() -> redis.calls("evalsha") >= renewed);
				long lost = leases.stream().filter((it) -> !it.isHeld()).count();
				long threads = lockingThreads();
				long connections = redis.connections() - 1;
				long full = Heap.used();
				close(leases);
				leases.clear();
				// An earlier part's garbage may go at any time, so the lower of two
				// baselines counts.
				Benchmarks.row("%,d | %d | %d | %d | %d", count, lost, threads, connections,
						(full - Math.min(heap, Heap.used())) / count);
			}
		}
	}

	static void waiters() throws Exception {
		try (Rig rig = new Rig()) {
			RedisServer redis = rig.own(new RedisServer());
			Instance holder = rig.start(redis);
			Instance waiting = rig.start(redis);
			for (int i = 0; i < 3; i++) {
				serve(holder, waiting, 5000, 5000);
				serve(holder, waiting, 5000, 1);
			}
			Benchmarks.table("Asynchronous waiters", "Waiters", "Keys", "µs each to enter", "µs each to be served",
					"Heap bytes each");
			for (boolean distinct : List.of(false, true)) {
				for (int count : List.of(1000, 10_000)) {
					List<Served> runs = Stream.generate(() -> serve(holder, waiting, count, distinct ? count : 1))
						.limit(5)
						.sorted(Comparator.comparingLong((run) -> run.entering() + run.serving()))
						.toList();
					Served median = runs.get(2);
					Benchmarks.row("%,d | %,d | %.1f | %.1f | %d", count, distinct ? count : 1,
							median.entering() / 1000.0 / count, median.serving() / 1000.0 / count,
							median.heap() / count);
				}
			}
		}
	}

	private static Served serve(Instance holder, Instance waiting, int count, int keys) {
		List<Lease> held = hold(holder.locks(), keys);
		long heap = Heap.used();
		long start = System.nanoTime();
		CompletableFuture<?>[] waiters = IntStream.range(0, count)
			.mapToObj((number) -> waiting.locks().acquireAsync(request(number % keys)).thenCompose(Lease::closeAsync))
			.toArray(CompletableFuture[]::new);
		long entering = System.nanoTime() - start;
		// Lets the commands in flight end, so that only the waiters are weighed.
		waiting.locks().acquire("other").close();
		waiting.locks().acquire("other").close();
		long grown = Heap.used() - heap;
		start = System.nanoTime();
		close(held);
		CompletableFuture.allOf(waiters).join();
		return new Served(entering, System.nanoTime() - start, grown);
	}

	static void instances() throws Exception {
		Benchmarks.table("Instances on one key", "Instances", "Hand-offs/s", "Scripts each", "Redis µs each",
				"Least share");
		for (int count : List.of(4, 10, 40)) {
			try (Rig rig = new Rig()) {
				new Race(rig, rig.own(new RedisServer()), new Workload("", count, 1, true, true))
					.run(List.of(Contender.DISTLOCK))
					.forEach((contender, result) -> Benchmarks.row("%d | %,.0f | %.2f | %.0f | %.2f", count,
							result.rate(), result.scripts(), result.redisMicros(), result.leastShare()));
			}
		}
	}

	static LockRequest request(int number) {
		return LockRequest.of("key" + number).waitTime(WAIT);
	}

	static List<Lease> hold(LockTemplate locks, int count) {
		return Flux.range(0, count)
			.flatMap((number) -> Mono.fromFuture(locks.acquireAsync(request(number))))
			.collectList()
			.blockOptional()
			.orElseThrow();
	}

	static void close(List<Lease> leases) {
		Flux.fromIterable(leases).flatMap((lease) -> Mono.fromFuture(lease.closeAsync())).blockLast();
	}

	private static long lockingThreads() {
		return Thread.getAllStackTraces()
			.keySet()
			.stream()
			.filter((it) -> it.getName().matches("(distlock|lettuce).*"))
			.count();
	}

	private record Served(long entering, long serving, long heap) {

	}

}
