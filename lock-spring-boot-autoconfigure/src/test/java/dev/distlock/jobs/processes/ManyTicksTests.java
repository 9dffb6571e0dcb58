package dev.distlock.jobs.processes;

import java.time.Instant;
import java.util.concurrent.TimeUnit;

import dev.distlock.jobs.processes.Note.Kind;
import dev.distlock.support.LongRun;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import static org.assertj.core.api.Assertions.assertThat;

/** 300 ticks on three processes, whose whole clocks are wrong. */
@LongRun
class ManyTicksTests extends ProcessTestCase {

	private static final int TICKS = 300;

	/** A round's kill during a run costs about two ticks, and its long run one. */
	private static final int TICKS_PER_ROUND = 60;

	@Test
	@Timeout(value = 15, unit = TimeUnit.MINUTES)
	void noTickRunsTwiceAndNineInTenRun() throws Exception {
		Ordeal ordeal = new Ordeal(this.rig, this.directory, Worker.Plain.class, Skew::ofProcess);
		for (int round = 0; round < TICKS / TICKS_PER_ROUND; round++) {
			Workers.awaitTime(ordeal.first.plusSeconds((long) round * TICKS_PER_ROUND));
			ordeal.blockSchedulers(5, round % 3);
			ordeal.overrun();
			for (int number = 0; number < 3; number++) {
				ordeal.restart(number);
			}
			ordeal.killDuringRun();
			ordeal.blockSchedulers(3, round % 3, (round + 1) % 3);
			ordeal.killBetweenRuns(round % 3);
		}
		// On a busy machine, the faults may take longer.
		Instant last = ordeal.first.plusSeconds(TICKS - 1);
		Verdict verdict = Instant.now().isBefore(last) ? ordeal.endAt(last) : ordeal.end();
		assertThat(verdict.violations).as("violations in %s", this.directory).isEmpty();
		assertThat(verdict.missed).containsKeys(Kind.DEAD_LEASE, Kind.RUN);
		assertThat(verdict.shareThatRan()).as(verdict.toString()).isGreaterThanOrEqualTo(0.9);
	}

}
