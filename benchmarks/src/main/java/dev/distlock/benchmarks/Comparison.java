package dev.distlock.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.benchmarks.Contender.Role;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;

import org.springframework.util.Assert;

/** The race against the peers. */
final class Comparison {

	/** By the name under which each runs alone. */
	static final Map<String, Workload> WORKLOADS = new LinkedHashMap<>();

	private static final boolean PEERS = !"false".equals(System.getProperty("benchmarks.peers"));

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
			Baseline.VERSION
				.ifPresent((version) -> field.add(Contender.onRedis(Contender.BASELINE, Role.BASELINE, version)));
			if (workload.contendedLocally()) {
				field.add(Contender.NO_HANDOFF);
			}
			if (!workload.contended()) {
				field.addAll(List.of(Contender.ANNOTATION, Contender.FLOOR));
			}
			field.addAll(Contender.PEERS);
			try (Rig rig = new Rig()) {
				Map<Contender, Race.Result> results = new Race(rig, rig.own(new RedisServer()), workload)
					.run(chosen(field));
				print(workload, results);
				all.put(workload, results);
			}
		}
		printRatios(all);
		return all;
	}

	/** A quick run leaves out the peers and distlock's variants. */
	static List<Contender> chosen(List<Contender> field) {
		return field.stream().filter((it) -> PEERS || (it.role() != Role.PEER && it.role() != Role.VARIANT)).toList();
	}

	private static void print(Workload workload, Map<Contender, Race.Result> results) {
		Benchmarks.table(workload.name(), "Contender", "Locks/s", "p99 wait, ms", "p99.9, ms", "Longest, ms",
				"Least share", "Redis µs/lock", "Overlaps");
		results.forEach((contender, result) -> Benchmarks.row("%s | %,.0f | %.2f | %.2f | %.1f | %.2f | %.1f | %d",
				contender.name(), result.rate(), result.p99Millis(), result.p999Millis(), result.longestMillis(),
				result.leastShare(), result.redisMicros(), result.overlaps().sum()));
		refuseOverlaps(results);
	}

	static void printOnDatabase(String title, Map<Contender, Race.Result> results) {
		Benchmarks.table(title, "Contender", "Locks/s", "p99 wait, ms", "p99.9, ms", "Longest, ms", "Least share",
				"Overlaps");
		results.forEach((contender, result) -> Benchmarks.row("%s | %,.0f | %.2f | %.2f | %.1f | %.2f | %d",
				contender.name(), result.rate(), result.p99Millis(), result.p999Millis(), result.longestMillis(),
				result.leastShare(), result.overlaps().sum()));
		refuseOverlaps(results);
	}

	private static void refuseOverlaps(Map<Contender, Race.Result> results) {
		Assert.state(results.values().stream().allMatch((result) -> result.overlaps().sum() == 0),
				"Holders overlapped");
	}

	static void printRatios(Map<Workload, Map<Contender, Race.Result>> all) {
		printRatios("Against the best peer", all, Role.PEER, Role.DEFAULT, Role.VARIANT, Role.BASELINE, Role.FLOOR);
		printRatios("Against the floor", all, Role.FLOOR, Role.DEFAULT, Role.VARIANT, Role.BASELINE);
		printRatios("Against the baseline", all, Role.BASELINE, Role.DEFAULT);
	}

	private static void printRatios(String title, Map<Workload, Map<Contender, Race.Result>> all, Role rival,
			Role... compared) {
		Map<Workload, Map<Contender, Race.Result>> raced = new LinkedHashMap<>(all);
		raced.values().removeIf((results) -> resultsOf(rival, results).isEmpty());
		if (!raced.isEmpty()) {
			Benchmarks.table(title, "Workload", "Contender", "Rate", "p99 wait", "p99.9 wait", "Longest wait");
			raced.forEach((workload, results) -> printRows(workload, results, rival, List.of(compared)));
		}
	}

	private static List<Race.Result> resultsOf(Role role, Map<Contender, Race.Result> results) {
		return results.keySet().stream().filter((it) -> it.role() == role).map(results::get).toList();
	}

	/** Each figure is set against the rival that did best on it. */
	private static void printRows(Workload workload, Map<Contender, Race.Result> results, Role rival,
			List<Role> compared) {
		List<Race.Result> theirs = resultsOf(rival, results);
		double rate = theirs.stream().mapToDouble(Race.Result::rate).max().orElseThrow();
		double p99 = theirs.stream().mapToDouble(Race.Result::p99Millis).min().orElseThrow();
		double p999 = theirs.stream().mapToDouble(Race.Result::p999Millis).min().orElseThrow();
		double longest = theirs.stream().mapToDouble(Race.Result::longestMillis).min().orElseThrow();
		results.forEach((contender, result) -> {
			if (compared.contains(contender.role())) {
				Benchmarks.row("%s | %s | %.2f× | %.2f× | %.2f× | %.2f×", workload.name(), contender.name(),
						result.rate() / rate, result.p99Millis() / p99, result.p999Millis() / p999,
						result.longestMillis() / longest);
			}
		});
	}

}
