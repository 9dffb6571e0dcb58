package dev.distlock.internal.jobs;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;

import dev.distlock.JobStatus.Outcome;
import dev.distlock.LockKeyResolver;
import dev.distlock.LockRequest;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.memory.MemoryStore;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Which tick an instance takes for due, given what other instances have recorded. */
class JobTests {

	private static final Duration HOUR = Duration.ofHours(1);

	private static final LockPlan PLAN = new LockPlanner(Overrides.of((set) -> {
		set.waitTime = Duration.ZERO;
		set.leaseTime = HOUR;
		set.warnAfter = HOUR;
	}), Map.of(), LockKeyResolver.DEFAULT, Capabilities.all("Any"), new Prefixes("", Map.of()))
		.plan(LockRequest.of("job"));

	private final MemoryStore store = new MemoryStore(Map.of());

	private final JobRecords records = new JobRecords(this.store);

	private final Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);

	@Test
	void overdueTickRunsUnlessItFellInTheLastRun() {
		Job job = hourly(Duration.ZERO, false);
		Instant lastTick = this.now.minus(Duration.ofMinutes(90));
		storeRun(job, lastTick, this.now.minus(Duration.ofMinutes(31)));
		assertThat(job.dueTick(read(job))).isEqualTo(lastTick.plus(HOUR));

		this.store.deleteJobs();
		storeRun(job, lastTick, this.now.minus(Duration.ofMinutes(29)));
		assertThat(job.dueTick(read(job))).isNull();
	}

	@Test
	void runOnAClockThatWasAheadMakesTheJobOverdueUntilItsRecordIsDeleted() {
		Job job = hourly(Duration.ZERO, false);
		Instant tomorrow = this.now.plus(Duration.ofDays(1));
		storeRun(job, tomorrow, tomorrow);
		assertThat(job.dueTick(read(job))).isNull();
		assertThat(job.overdue()).isGreaterThan(Duration.ofHours(23));
		assertThat(job.sinceSuccess()).isZero();

		this.store.deleteJobs();
		assertThat(job.untilNextTick(read(job))).isLessThanOrEqualTo(HOUR);
	}

	@Test
	void newJobIsNotOverdueDuringItsInitialDelay() {
		Job job = hourly(Duration.ofDays(1), false);
		assertThat(read(job).record().since()).isAfter(this.now.plus(Duration.ofHours(22)));
		assertThat(job.overdue()).isZero();
	}

	@Test
	void testRunsTheFirstTickOfAJobThatIsInItsInitialDelay() {
		JobState live = read(hourly(Duration.ofDays(1), false));
		Job early = hourly(Duration.ofDays(1), true);
		assertThat(early.dueTick(read(early))).isEqualTo(live.record().claimed().plus(HOUR));
	}

	private Job hourly(Duration initialDelay, boolean runsEarly) {
		return new Job(new JobDefinition(this, null, "Shop.run", new Schedule.FixedRate(HOUR), initialDelay, false,
				false, () -> PLAN, null), this.records, runsEarly);
	}

	private static JobState read(Job job) {
		return job.read(job.nameOf(PLAN));
	}

	private void storeRun(Job job, Instant tick, Instant end) {
		JobName name = job.nameOf(PLAN);
		HoldId holder = HoldId.of("other", "0".repeat(32), 1, Mode.EXCLUSIVE);
		JobRecord record = JobRecord.unstored(name, Instant.EPOCH, Instant.EPOCH)
			.claiming(name, new JobRecord.Run(tick, holder, tick, null, Outcome.RUNNING), null)
			.ended(end, Outcome.SUCCEEDED);
		assertThat(this.store.jobs().write(record.toEntry(), HOUR).join()).isTrue();
	}

}
