package dev.distlock.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;

import org.springframework.util.Assert;

/** The race against the peers. */
final class Comparison {

	/** By the name under which each runs alone. */
	static final Map<String, Workload> WORKLOADS = new LinkedHashMap<>();

	static {
		WORKLOADS.put("peers:1", new Workload("1 caller", 1, 1, false, false));
		WORKLOADS.put("peers:32", new Workload("32 callers, 32 keys", 1, 32, false, false));
		WORKLOADS.put("peers:4x8", new Workload("4 instances × 8 callers, one key", 4, 8, true, false));
		WORKLOADS.put("peers:4x8-slow", new Workload("4 × 8, 1 ms of work and round trip", 4, 8, true, true));
		WORKLOADS.put("peers:8x1-slow", new Workload("8 × 1, 1 ms of work and round trip", 8, 1, true, true));
	}

	private Comparison() {
	}

	static void run() throws Exception {
		String chart = Chart.of(compare(WORKLOADS.values()));
		Files.writeString(Files.createDirectories(Path.of("target")).resolve("performance.svg"), chart);
	}

	static Map<Workload, Map<Contender, Race.Result>> compare(Collection<Workload> workloads) throws Exception {
		Map<Workload, Map<Contender, Race.Result>> all = new LinkedHashMap<>();
		for (Workload workload : workloads) {
			List<Contender> field = new ArrayList<>(List.of(Contender.DISTLOCK));
			if (workload.contendedLocally()) {
				field.add(Contender.NO_HANDOFF);
			}
			if (!workload.contended()) {
				field.addAll(List.of(Contender.ANNOTATION, Contender.FLOOR));
			}
			field.addAll(Contender.PEERS);
			try (Rig rig = new Rig()) {
				Map<Contender, Race.Result> results = new Race(rig, rig.own(new RedisServer()), workload).run(field);
				print(workload, results);
				all.put(workload, results);
			}
		}
		Benchmarks.table("Against the best peer", "Workload", "Contender", "Rate", "p99 wait", "p99.9 wait",
				"Longest wait");
		all.forEach((workload, results) -> printRatios(workload, results, Contender.PEERS));
		if (workloads.stream().anyMatch((workload) -> !workload.contended())) {
			Benchmarks.table("Against the floor", "Workload", "Contender", "Rate", "p99 wait", "p99.9 wait",
					"Longest wait");
			all.forEach((workload, results) -> printRatios(workload, results, List.of(Contender.FLOOR)));
		}
		return all;
	}

	private static void print(Workload workload, Map<Contender, Race.Result> results) {
		Benchmarks.table(workload.name(), "Contender", "Locks/s", "p99 wait, ms", "p99.9, ms", "Longest, ms",
				"Least share", "Redis µs/lock", "Overlaps");
		results.forEach((contender, result) -> Benchmarks.row("%s | %,.0f | %.2f | %.2f | %.1f | %.2f | %.1f | %d",
				contender.name(), result.rate(), result.p99Millis(), result.p999Millis(), result.longestMillis(),
				result.leastShare(), result.redisMicros(), result.overlaps().sum()));
		Assert.state(results.values().stream().allMatch((result) -> result.overlaps().sum() == 0),
				"Holders overlapped");
	}

	/** Each figure is set against the rival that did best on it. */
	private static void printRatios(Workload workload, Map<Contender, Race.Result> results, List<Contender> rivals) {
		if (!results.keySet().containsAll(rivals)) {
			return;
		}
		List<Race.Result> theirs = rivals.stream().map(results::get).toList();
		double rate = theirs.stream().mapToDouble(Race.Result::rate).max().orElseThrow();
		double p99 = theirs.stream().mapToDouble(Race.Result::p99Millis).min().orElseThrow();
		double p999 = theirs.stream().mapToDouble(Race.Result::p999Millis).min().orElseThrow();
		double longest = theirs.stream().mapToDouble(Race.Result::longestMillis).min().orElseThrow();
		results.forEach((contender, result) -> {
			if (!Contender.PEERS.contains(contender) && !rivals.contains(contender)) {
				Benchmarks.row("%s | %s | %.2f× | %.2f× | %.2f× | %.2f×", workload.name(), contender.name(),
						result.rate() / rate, result.p99Millis() / p99, result.p999Millis() / p999,
						result.longestMillis() / longest);
			}
		});
	}

}
