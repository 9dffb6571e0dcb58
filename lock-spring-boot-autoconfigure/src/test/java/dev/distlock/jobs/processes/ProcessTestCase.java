package dev.distlock.jobs.processes;

import java.nio.file.Path;
import java.time.Duration;
import java.util.function.IntSupplier;
import java.util.function.Predicate;

import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** A test that fails leaves its journal behind. */
@Timeout(300)
abstract class ProcessTestCase {

	final Rig rig = new Rig();

	@TempDir(cleanup = CleanupMode.ON_SUCCESS)
	Path directory;

	/** Waits until the record of the only job is as wanted. */
	static JobStatus awaitJob(LockAdmin admin, Predicate<JobStatus> wanted) {
		return eventually().pollInterval(Duration.ofMillis(50))
			.until(admin::jobs, (jobs) -> jobs.size() == 1 && wanted.test(jobs.get(0)))
			.get(0);
	}

	static boolean hasSucceeded(JobStatus job) {
		return job.lastRun() != null && job.lastRun().outcome() == JobStatus.Outcome.SUCCEEDED;
	}

	/**
	 * Shows that nothing more runs, for longer than two looks at a job that is behind.
	 */
	static void assertStaysAt(int count, IntSupplier runs) {
		eventually().during(Duration.ofMillis(2200))
			.pollInterval(Duration.ofMillis(50))
			.failFast(() -> assertThat(runs.getAsInt()).as("the runs").isEqualTo(count))
			.until(() -> runs.getAsInt() == count);
	}

	@AfterEach
	void stopProcesses() throws Exception {
		this.rig.close();
	}

}
