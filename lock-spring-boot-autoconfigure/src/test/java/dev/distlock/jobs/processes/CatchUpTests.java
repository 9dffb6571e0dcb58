package dev.distlock.jobs.processes;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;

import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import dev.distlock.jobs.processes.Note.Kind;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

import static org.assertj.core.api.Assertions.assertThat;

/** What becomes of a tick whose process is killed, or at which there is no process. */
@Slow
class CatchUpTests extends ProcessTestCase {

	/** A worker's scheduler is on UTC. */
	private static final DateTimeFormatter DAILY = DateTimeFormatter.ofPattern("s m H '* * *'")
		.withZone(ZoneOffset.UTC);

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final LockAdmin admin = this.rig.start(this.redis).warmedUp().bean(LockAdmin.class);

	private Instant tick;

	@Test
	void aKilledRunOfAFixedRateJobStartsAgain() throws Exception {
		Workers workers = workers(Worker.CatchingUp.class, "job.rate=1h");
		workers.journal.askForPause();
		workers.start(0, 1, 2);
		assertStartsAgainElsewhereWithinALeaseAndTwoSeconds(workers);
	}

	@Test
	void aKilledRunOfACronJobStartsAgain() throws Exception {
		Workers workers = allDownBeforeTheTick(Worker.CatchingUp.class);
		workers.journal.askForPause();
		workers.start(0, 1, 2);
		assertStartsAgainElsewhereWithinALeaseAndTwoSeconds(workers);
	}

	private void assertStartsAgainElsewhereWithinALeaseAndTwoSeconds(Workers workers) {
		Note killed = workers.await(Kind.PAUSE, (any) -> true);
		Instant killedAt = Instant.now();
		workers.kill(Workers.numberOf(killed));

		Note again = workers.await(Kind.START, (run) -> !run.instance().equals(killed.instance()));
		JobStatus job = awaitJob(this.admin, ProcessTestCase::hasSucceeded);
		assertStaysAt(2, () -> workers.journal.all(Kind.START).size());

		Duration delay = Duration.between(killedAt, again.to());
		Duration stalled = stalled(workers, killedAt, again.to());
		System.out.printf("Jobs: a killed run started again after %d ms, with a lease of %d ms and stalls of %d ms%n",
				delay.toMillis(), Workers.LEASE.toMillis(), stalled.toMillis());
		assertThat(delay.minus(stalled)).isLessThanOrEqualTo(Workers.LEASE.plusSeconds(2));
		assertThat(again.tick()).isNotNull().isEqualTo(killed.tick());
		assertThat(job.lastRun().instance()).isEqualTo(again.instance());
		assertThat(job.missedTick()).isNull();
	}

	/** Returns for how much of that time some process was held up. */
	private static Duration stalled(Workers workers, Instant from, Instant to) {
		List<Note> stalls = workers.journal.all(Kind.STALL);
		return Duration.ofMillis(Stream.iterate(from, to::isAfter, (time) -> time.plusMillis(1))
			.filter((time) -> stalls.stream().anyMatch((stall) -> stall.overlaps(time, time)))
			.count());
	}

	@Test
	void aTickThatCameWhileAllWereDownRunsOnceAtTheNextStart() throws Exception {
		Workers workers = allDownBeforeTheTick(Worker.CatchingUp.class);
		Workers.awaitTime(this.tick);
		workers.start(0, 1, 2);

		JobStatus job = awaitJob(this.admin, ProcessTestCase::hasSucceeded);
		assertThat(job.lastRun().tick()).isEqualTo(this.tick);
		assertThat(job.missedTick()).isNull();
		workers.kill(0);
		workers.start(0);
		assertStaysAt(1, () -> workers.journal.all(Kind.START).size());
	}

	@Test
	void withoutCatchUpThatTickShowsAsMissedAndDoesNotRun() throws Exception {
		Workers workers = allDownBeforeTheTick(Worker.Plain.class);
		Workers.awaitTime(this.tick);
		workers.start(0, 1, 2);

		JobStatus job = awaitJob(this.admin, (it) -> it.missedTick() != null);
		assertThat(job.missedTick()).isEqualTo(this.tick);
		assertThat(job.lastRun()).isNull();
		assertStaysAt(0, () -> workers.journal.all(Kind.START).size());
	}

	/**
	 * Leaves the record of a daily job whose tick is just ahead. If the process was too
	 * slow for that, it begins again with a later tick.
	 */
	private Workers allDownBeforeTheTick(Class<?> bean) throws Exception {
		for (int lead = 8;; lead *= 2) {
			this.tick = Instant.now().plusSeconds(lead).truncatedTo(ChronoUnit.SECONDS);
			Workers workers = workers(bean, "job.cron=" + DAILY.format(this.tick));
			workers.start(0);
			awaitJob(this.admin, (any) -> true);
			workers.kill(0);
			if (Instant.now().isBefore(this.tick)) {
				return workers;
			}
			try (Jedis jedis = this.redis.connect()) {
				jedis.flushAll();
			}
		}
	}

	private Workers workers(Class<?> bean, String schedule) throws IOException {
		return this.rig.own(new Workers(Files.createTempDirectory(this.directory, "workers"), bean,
				Rig.with(this.redis.settings(), schedule)));
	}

}
