package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.support.Waits;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What it costs to watch an instance that holds many leases. */
final class FleetCost {

	private static final int NAMES = 200;

	private static final int RUNS = 9;

	private FleetCost() {
	}

	static void run() throws Exception {
		Benchmarks.table("Watching many leases", "Leases", "Report, bytes", "View on the holder, ms",
				"View on another instance, ms", "Scrape, bytes", "Scrape, ms");
		for (int count : List.of(1000, 100_000)) {
			try (Rig rig = new Rig()) {
				RedisServer redis = rig.own(new RedisServer());
				PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
				Instance holder = rig.own(new Instance(redis.settings(),
						(context) -> context.registerBean(PrometheusMeterRegistry.class, () -> meters)));
				Instance other = rig.start(redis);
				List<Lease> leases = Objects.requireNonNull(Flux.range(0, count)
					.map((number) -> LockRequest.of("key" + number)
						.name("name" + number % NAMES)
						.waitTime(Duration.ofMinutes(2)))
					.flatMap((request) -> Mono.fromFuture(holder.locks().acquireAsync(request)))
					.collectList()
					.block());
				double here = medianMillis(holder.bean(LockAdmin.class)::fleet);
				double there = medianMillis(other.bean(LockAdmin.class)::fleet);
				double scrape = medianMillis(meters::scrape);
				int report = Waits.join(other.bean(Inspector.class).reports().read(ReportStore.Topic.LOCKS))
					.get(0)
					.text()
					.length();
				Benchmarks.row("%,d | %,d | %.1f | %.1f | %,d | %.1f", count, report, here, there,
						meters.scrape().length(), scrape);
				Flux.fromIterable(leases).flatMap((lease) -> Mono.fromFuture(lease.closeAsync())).blockLast();
			}
		}
	}

	/** The pause keeps a scrape from using the count of the one before. */
	private static double medianMillis(Runnable request) throws InterruptedException {
		long[] times = new long[RUNS];
		for (int i = 0; i < RUNS; i++) {
			TimeUnit.MILLISECONDS.sleep(1100);
			long start = System.nanoTime();
			request.run();
			times[i] = System.nanoTime() - start;
		}
		Arrays.sort(times);
		return times[RUNS / 2] / 1e6;
	}

}
