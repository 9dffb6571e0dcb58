package dev.distlock.benchmarks;

import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Heap;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;

/** A steady load through 20 s in which Redis is frozen or dead, and its recovery. */
final class Outage {

	private static final int RATE = 2000;

	private static final int BEGIN = 15;

	private static final int END = BEGIN + 20;

	/** The five seconds that count begin five seconds after Redis is back. */
	private static final int MEASURED = END + 5;

	private static final int SECONDS = MEASURED + 5;

	private Outage() {
	}

	static void run() throws Exception {
		Benchmarks.table("An outage of 20 s at 2,000 locks a second", "Client", "Redis is",
				"Calls that succeed afterwards", "Scripts against usual", "CPU meanwhile against usual",
				"Heap at its end, MB");
		for (String client : List.of("lettuce", "jedis")) {
			run(client, true);
			run(client, false);
		}
	}

	private static void run(String client, boolean frozen) throws Exception {
		try (Rig rig = new Rig()) {
			RedisServer redis = rig.own(new RedisServer());
			LockTemplate locks = rig.start(redis, "spring.data.redis.client-type=" + client).warmedUp().locks();
			AtomicIntegerArray succeeded = new AtomicIntegerArray(SECONDS);
			long start = System.nanoTime();
			Future<Boolean> load = rig.async(() -> call(locks, start, succeeded));
			long[] scripts = new long[SECONDS + 1];
			long[] cpu = new long[SECONDS + 1];
			long heap = 0;
			for (int second = 1; second <= SECONDS; second++) {
				TimeUnit.NANOSECONDS.sleep(start + TimeUnit.SECONDS.toNanos(second) - System.nanoTime());
				cpu[second] = ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
				scripts[second] = (second <= BEGIN || second >= MEASURED) ? redis.calls("evalsha") + redis.calls("eval")
						: 0;
				if (second == BEGIN) {
					Runnable harm = frozen ? redis::freeze : redis::kill;
					harm.run();
				}
				if (second == END) {
					// Before Redis returns, and so outside the times that are compared.
					heap = Heap.used();
					Runnable heal = frozen ? redis::thaw : redis::start;
					heal.run();
				}
			}
			load.get();
			TimeUnit.SECONDS.sleep(5);
			Benchmarks.row("%s | %s | %.2f%% | %.2f× | %.2f× | %d", client, frozen ? "frozen" : "killed",
					IntStream.range(MEASURED, SECONDS).map(succeeded::get).sum() * 100.0 / (5 * RATE),
					(double) (scripts[SECONDS] - scripts[MEASURED]) / (scripts[BEGIN] - scripts[BEGIN - 5]),
					(double) (cpu[END] - cpu[END - 5]) / (cpu[BEGIN] - cpu[BEGIN - 5]), heap / 1_000_000);
		}
	}

	/** Calls are made on time, whatever became of the earlier ones. */
	private static boolean call(LockTemplate locks, long start, AtomicIntegerArray succeeded)
			throws InterruptedException {
		for (int number = 0; number < RATE * SECONDS; number++) {
			TimeUnit.NANOSECONDS.sleep(start + TimeUnit.SECONDS.toNanos(number) / RATE - System.nanoTime());
			int second = number / RATE;
			locks.acquireAsync(LockRequest.of("key" + number))
				.thenCompose(Lease::closeAsync)
				.thenRun(() -> succeeded.incrementAndGet(second));
		}
		return true;
	}

}
