package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.List;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Heap;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Topology;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** How costs grow with the number of leases and instances. */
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

	private static LockRequest request(int number) {
		return LockRequest.of("key" + number).waitTime(WAIT);
	}

	private static List<Lease> hold(LockTemplate locks, int count) {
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

}
