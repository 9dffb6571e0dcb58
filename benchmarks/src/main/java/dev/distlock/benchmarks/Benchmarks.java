package dev.distlock.benchmarks;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

import org.springframework.util.Assert;

/**
 * Runs the parts that the arguments name, or all, and prints their tables as Markdown.
 */
public final class Benchmarks {

	private Benchmarks() {
	}

	public static void main(String[] arguments) throws Exception {
		Map<String, Part> parts = new LinkedHashMap<>();
		parts.put("peers", Comparison::run);
		parts.put("profile", Profile::run);
		parts.put("annotation", AnnotationCost::run);
		parts.put("leases", Growth::leases);
		parts.put("waiters", ManyWaiters::run);
		parts.put("instances", Growth::instances);
		parts.put("holders", RedisLoad::holders);
		parts.put("heartbeat", RedisLoad::heartbeat);
		parts.put("idle", () -> IdleWaiters.run(IdleWaiters.STORES));
		parts.put("fleet", FleetCost::run);
		parts.put("safety", SafetyCost::run);
		parts.put("link", LinkCost::run);
		parts.put("outage", Outage::run);
		parts.put("sql", () -> SqlComparison.compare(SqlComparison.WORKLOADS.values()));
		parts.put("mongodb", () -> MongoComparison.compare(MongoComparison.WORKLOADS.values()));
		parts.put("guard", GuardCost::run);
		List<String> chosen = (arguments.length > 0) ? List.of(arguments) : List.copyOf(parts.keySet());
		// Added after the choice, since "peers", "sql", "mongodb" and "idle" include
		// them.
		Comparison.WORKLOADS.forEach((name, workload) -> parts.put(name, () -> Comparison.compare(List.of(workload))));
		SqlComparison.WORKLOADS
			.forEach((name, workload) -> parts.put(name, () -> SqlComparison.compare(List.of(workload))));
		MongoComparison.WORKLOADS
			.forEach((name, workload) -> parts.put(name, () -> MongoComparison.compare(List.of(workload))));
		IdleWaiters.STORES
			.forEach((name, store) -> parts.put("idle:" + name, () -> IdleWaiters.run(Map.of(name, store))));
		Assert.isTrue(parts.keySet().containsAll(chosen), "The parts are " + parts.keySet());
		for (String name : chosen) {
			Objects.requireNonNull(parts.get(name)).run();
		}
		// Some peers leave threads behind.
		System.exit(0);
	}

	/** A trial run shrinks counts and times with {@code benchmarks.scale}. */
	static int scaled(int full) {
		return (int) Math.ceil(full * Double.parseDouble(System.getProperty("benchmarks.scale", "1")));
	}

	static void table(String title, String... columns) {
		System.out.printf("%n### %s%n%n| %s |%n|%s%n", title, String.join(" | ", columns),
				"---|".repeat(columns.length));
	}

	@SuppressWarnings("AnnotateFormatMethod")
	static void row(String format, Object... values) {
		System.out.println("| " + String.format(Locale.ROOT, format, values) + " |");
	}

	private interface Part {

		void run() throws Exception;

	}

}
