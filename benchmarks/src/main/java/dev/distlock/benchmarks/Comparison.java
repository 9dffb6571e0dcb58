package dev.distlock.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;

import org.springframework.util.Assert;

/** The race against the peers. */
final class Comparison {

	private static final List<Workload> WORKLOADS = List.of(new Workload("1 caller", 1, 1, false, false),
			new Workload("32 callers, 32 keys", 1, 32, false, false),
			new Workload("4 instances × 8 callers, one key", 4, 8, true, false),
			new Workload("4 × 8, 1 ms of work and round trip", 4, 8, true, true),
			new Workload("8 × 1, 1 ms of work and round trip", 8, 1, true, true));

	private Comparison() {
	}

	static void run() throws Exception {
		Map<Workload, Map<Contender, Race.Result>> all = new LinkedHashMap<>();
		for (Workload workload : WORKLOADS) {
			List<Contender> field = new ArrayList<>(List.of(Contender.DISTLOCK));
			field.addAll(workload.contended() ? List.of(Contender.NO_HANDOFF)
					: List.of(Contender.ANNOTATION, Contender.FLOOR));
			field.addAll(Contender.PEERS);
			try (Rig rig = new Rig()) {
				Map<Contender, Race.Result> results = new Race(rig, rig.own(new RedisServer()), workload).run(field);
				print(workload, results);
				all.put(workload, results);
			}
		}
		Benchmarks.table("Against the best peer", "Workload", "Contender", "Rate", "p99 wait");
		all.forEach(Comparison::printRatios);
		Files.writeString(Path.of("target", "performance.svg"), Chart.of(all));
	}

	private static void print(Workload workload, Map<Contender, Race.Result> results) {
		Benchmarks.table(workload.name(), "Contender", "Locks/s", "p99 wait, ms", "Longest, ms", "Least share",
				"Redis µs/lock", "Overlaps");
		results.forEach((contender, result) -> Benchmarks.row("%s | %,.0f | %.2f | %.0f | %.2f | %.1f | %d",
				contender.name(), result.rate(), result.p99Millis(), result.waits().getMaxValue() / 1000.0,
				result.leastShare(), result.redisMicros(), result.overlaps().sum()));
		Assert.state(results.values().stream().allMatch((result) -> result.overlaps().sum() == 0),
				"Holders overlapped");
	}

	private static void printRatios(Workload workload, Map<Contender, Race.Result> results) {
		List<Race.Result> peers = Contender.PEERS.stream().map(results::get).toList();
		double rate = peers.stream().mapToDouble(Race.Result::rate).max().orElseThrow();
		double p99 = peers.stream().mapToDouble(Race.Result::p99Millis).min().orElseThrow();
		results.forEach((contender, result) -> {
			if (!Contender.PEERS.contains(contender)) {
				Benchmarks.row("%s | %s | %.2f× | %.2f×", workload.name(), contender.name(), result.rate() / rate,
						result.p99Millis() / p99);
			}
		});
	}

}
