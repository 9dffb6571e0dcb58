package dev.distlock.internal.engine;

import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

/**
 * Runs several engines through random schedules of calls and faults, on one thread and a
 * manual clock. The invariants are the sentences in {@link HolderChecks},
 * {@link HoldIdLedger}, {@link WaitChecks}, {@link SimulatedCall} and
 * {@link SimulatedInstance}.
 * <p>
 * {@code -Dschedule.seeds=200000} runs more seeds, and {@code -Dschedule.seed=42} runs
 * that one and prints its trace.
 */
class RandomScheduleTests {

	private static final int USUAL_SEEDS = 10_000;

	private final Logger log = Logger.getLogger("dev.distlock.internal");

	private final Level usualLevel = this.log.getLevel();

	@BeforeEach
	void silenceTheWarningsOfLosses() {
		this.log.setLevel(Level.OFF);
	}

	@AfterEach
	void restoreTheLog() {
		this.log.setLevel(this.usualLevel);
	}

	@Test
	void seedReplaysExactly() {
		for (long seed = 0; seed < 100; seed++) {
			assertThat(RandomSchedule.run(seed).story()).as("seed %d", seed)
				.isEqualTo(RandomSchedule.run(seed).story());
		}
	}

	/** The usual time limit is too short for many more seeds. */
	@Test
	@Timeout(value = 1, unit = TimeUnit.HOURS)
	void noScheduleBreaksAnInvariant() {
		Long only = Long.getLong("schedule.seed");
		if (only != null) {
			Simulation simulation = RandomSchedule.run(only);
			System.out.println(simulation.story());
			assertThat(simulation.violation()).isEmpty();
			return;
		}
		int seeds = Integer.getInteger("schedule.seeds", USUAL_SEEDS);
		ScheduleResults results = new ScheduleResults();
		for (long seed = 0; seed < seeds; seed++) {
			results.add(seed, RandomSchedule.run(seed));
		}
		if (results.hasViolations()) {

			fail(results.describeViolations());
		}
		System.out.println(results.seedsByCase());
		if (seeds >= USUAL_SEEDS) {
			assertThat(ScheduleCase.values()).allSatisfy(
					(reached) -> assertThat(results.seedsByCase().get(reached)).as("seeds that reach %s", reached)
						.isGreaterThan(seeds / 1000));
		}
	}

}
