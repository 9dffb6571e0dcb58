package dev.distlock.internal.engine;

import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;

/** What many schedules have reached and broken. */
final class ScheduleResults {

	private final Map<ScheduleCase, Integer> seedsByCase = new EnumMap<>(ScheduleCase.class);

	private final Map<String, Violations> byInvariant = new TreeMap<>();

	void add(long seed, Simulation simulation) {
		simulation.reached.forEach((reached) -> this.seedsByCase.merge(reached, 1, Integer::sum));
		simulation.violation()
			.ifPresent((invariant) -> this.byInvariant.merge(invariant, new Violations(1, seed, simulation),
					Violations::and));
	}

	Map<ScheduleCase, Integer> seedsByCase() {
		return this.seedsByCase;
	}

	boolean hasViolations() {
		return !this.byInvariant.isEmpty();
	}

	/** Names each broken invariant, and then gives the shortest trace of each. */
	String describeViolations() {
		StringBuilder text = new StringBuilder();
		this.byInvariant
			.forEach((invariant, found) -> text.append("\"%s\" is broken by %d seeds, such as -Dschedule.seed=%d\n"
				.formatted(invariant, found.count(), found.seed())));
		this.byInvariant.values()
			.forEach((found) -> text.append("\nSeed %d:\n%s\n".formatted(found.seed(), found.shortest().story())));
		return text.toString();
	}

	private record Violations(int count, long seed, Simulation shortest) {

		Violations and(Violations other) {
			Violations shorter = (other.shortest.trace.size() < this.shortest.trace.size()) ? other : this;
			return new Violations(this.count + other.count, shorter.seed, shorter.shortest);
		}

	}

}
