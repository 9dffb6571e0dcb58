package dev.distlock.jobs.processes;

import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The short form of {@link ManyTicksTests}, in which only the schedulers' clocks differ.
 */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "A graceful stop needs SIGTERM")
class OncePerTickTests extends ProcessTestCase {

	@Test
	void eachTickRunsOnceOrShowsAsMissedForAReason() throws Exception {
		Ordeal ordeal = new Ordeal(this.rig, this.directory, Worker.Plain.class, Skew::ofScheduler);
		ordeal.blockSchedulers(1, 0, 2);
		ordeal.overrun();
		int replaced = ordeal.killDuringRun();
		ordeal.restart((replaced + 1) % 3);
		ordeal.restart((replaced + 2) % 3);
		assertThat(ordeal.end().violations).as("violations in %s", this.directory).isEmpty();
	}

	@Slow
	@Test
	void theCheckerFindsThatEveryInstanceRunsATickTwice() throws Exception {
		Ordeal ordeal = new Ordeal(this.rig, this.directory, Worker.OnEveryInstance.class, Skew::ofScheduler);
		assertThat(ordeal.endAt(ordeal.first.plusSeconds(3)).violations).anyMatch((it) -> it.contains("ran twice"));
	}

}
