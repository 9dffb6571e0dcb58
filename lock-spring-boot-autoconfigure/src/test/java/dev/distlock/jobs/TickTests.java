package dev.distlock.jobs;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.JobStatus.Outcome;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnUnavailable;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.config.ScheduledTaskHolder;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Which ticks run, and what the record then says. */
class TickTests extends JobTestCase {

	private static final List<String> SHORT_LEASE = List.of("distributed-lock.lease-time=2s");

	@Test
	void cronTickRunsOnOneOfThreeInstances() {
		List<Instance> instances = Stream.generate(() -> start(EverySecond.class)).limit(3).toList();
		this.diary.awaitRuns(this.diary.runs.size() + 2);
		assertThat(this.diary.ticks()).doesNotHaveDuplicates().allMatch((tick) -> tick.toEpochMilli() % 1000 == 0);
		assertThat(instances).allMatch((instance) -> instance.bean(LockAdmin.class).fleet().hotKeys().isEmpty());
		assertThat(this.diary.runs).allMatch((run) -> !run.start().isBefore(run.tick()));
		assertThat(this.errors).isEmpty();
	}

	@Test
	void fixedRateKeepsOneGridOnAllInstances() {
		IntStream.range(0, 3).forEach((i) -> start(List.of("period=70ms"), AtARate.class));
		this.diary.awaitRuns(this.diary.runs.size() + 6);
		List<Instant> ticks = this.diary.ticks();
		assertThat(ticks).doesNotHaveDuplicates()
			.allMatch((tick) -> Duration.between(ticks.get(0), tick).toMillis() % 70 == 0);
	}

	@Test
	void fixedDelayCountsFromTheEndOfTheLastRunOnAnyInstance() {
		Instance first = start(List.of("period=1h"), WithADelay.class);
		this.diary.awaitRuns(1);
		Instance second = start(List.of("period=1h"), WithADelay.class);
		this.diary.resumed.complete(true);
		JobStatus.Run run = awaitOutcome(first, Outcome.SUCCEEDED).lastRun();
		eventually().untilAsserted(() -> assertThat(nextExecution(second)).isAfter(run.end().plusSeconds(3590)));
		assertRunsStayAt(1);
	}

	private static Instant nextExecution(Instance instance) {
		return instance.bean(ScheduledTaskHolder.class).getScheduledTasks().iterator().next().nextExecution();
	}

	@Test
	void fixedDelayRunsAgainAndAgain() {
		this.diary.resumed.complete(true);
		IntStream.range(0, 2).forEach((i) -> start(List.of("period=50ms"), WithADelay.class));
		this.diary.awaitRuns(this.diary.runs.size() + 5);
		List<JobStatus.Run> runs = List.copyOf(this.diary.runs);
		IntStream.range(1, runs.size())
			.forEach((i) -> assertThat(runs.get(i).tick()).isAfterOrEqualTo(runs.get(i - 1).start().plusMillis(50)));
	}

	@Test
	void initialDelayKeepsAnInstanceFromAJobThatIsDue() {
		Instance early = start(List.of("period=20ms"), AtARate.class);
		this.diary.awaitRuns(1);
		early.close();
		int runs = this.diary.runs.size();
		start(List.of("period=20ms", "first=1h"), AtARate.class);
		assertRunsStayAt(runs);
	}

	@Test
	void instanceWhoseSchedulerWasBlockedRunsTheTickLate() {
		Instance app = start(List.of("period=1h", "first=300ms"), AtARate.class);
		Instant unblocked = blockScheduler(app, () -> eventually().until(() -> isPastItsFirstTick(app)));
		this.diary.awaitRuns(1);
		assertThat(this.diary.ticks()).singleElement().matches((tick) -> tick.isBefore(unblocked));
		assertThat(awaitOutcome(app, Outcome.SUCCEEDED).missedTick()).isNull();
	}

	@Test
	void instanceWhoseSchedulerWasBlockedSkipsTheTickThatAnotherHasRun() {
		Instance late = start(List.of("period=1h", "first=300ms"), AtARate.class);
		blockScheduler(late, () -> {
			eventually().until(() -> isPastItsFirstTick(late));
			awaitOutcome(start(List.of("period=1h"), AtARate.class), Outcome.SUCCEEDED);
		});
		assertRunsStayAt(1);
	}

	private static boolean isPastItsFirstTick(Instance hourly) {
		Instant next = nextExecution(hourly);
		return next != null && next.isAfter(Instant.now().plusSeconds(60));
	}

	private static Instant blockScheduler(Instance app, Runnable meanwhile) {
		CompletableFuture<Instant> unblocked = new CompletableFuture<>();
		app.bean(TaskScheduler.class).schedule(unblocked::join, Instant.EPOCH);
		try {
			meanwhile.run();
		}
		finally {
			unblocked.complete(Instant.now());
		}
		return unblocked.join();
	}

	@Test
	void ticksDuringARunAreSkippedWithoutWaitingAndShowAsMissed() {
		List<String> settings = List.of("distributed-lock.wait-time=10m");
		Instance first = start(settings, Slow.class);
		this.diary.awaitRuns(1);
		Instance second = start(settings, Slow.class);
		assertRunsStayAt(1);
		second.awaitIdle();
		assertThat(job(second).lastRun()).isEqualTo(this.diary.runs.get(0));
		assertThat(job(second).lastRun().outcome()).isEqualTo(Outcome.RUNNING);

		Instant resumed = Instant.now();
		this.diary.resumed.complete(true);
		this.diary.awaitRuns(2);
		assertThat(this.diary.runs.get(1).tick()).isAfter(resumed.minusMillis(1));
		assertThat(job(first).missedTick()).isAfter(this.diary.runs.get(0).tick());
	}

	@Test
	void permitsLetNeitherATickRunTwiceNorTwoRunsOverlap() {
		IntStream.range(0, 3).forEach((i) -> start(List.of("distributed-lock.locks.job.permits=5"), Slow.class));
		assertRunsStayAt(1);
	}

	@Test
	void twoJobsThatShareALockAndATickBothRun() {
		List<String> patient = List.of("distributed-lock.wait-time=30s");
		start(patient, EverySecond.class, Sibling.class);
		start(patient, EverySecond.class, Sibling.class);
		eventually().until(() -> this.diary.ticks().stream().distinct().count() + 2 <= this.diary.runs.size());
		List<Instant> ticks = this.diary.ticks();
		assertThat(ticks).allMatch((tick) -> Collections.frequency(ticks, tick) <= 2);
	}

	@Test
	void tickWhoseLockStaysBusyFailsOnceAndShowsAsMissed() {
		Instance holder = start();
		try (Lease ignored = holder.locks().acquire("job")) {
			List<String> settings = List.of("period=1h", "distributed-lock.wait-time=50ms");
			start(settings, AtARate.class);
			start(settings, AtARate.class);
			JobStatus job = eventually().until(() -> job(holder), (it) -> it.missedTick() != null);
			assertThat(job.lastRun()).isNull();
			assertThat(job.scheduledHere()).isFalse();
		}
		assertRunsStayAt(0);
		assertThat(this.errors).singleElement().isInstanceOf(LockBusyException.class);
	}

	@Test
	void callFromTheApplicationIsNoTick() {
		Instance app = start(List.of("period=1h"), AtARate.class);
		JobStatus job = awaitOutcome(app, Outcome.SUCCEEDED);
		app.bean(AtARate.class).run();
		assertThat(this.diary.runs).hasSize(2);
		assertThat(job(app)).isEqualTo(job);
	}

	@Test
	void everyInstanceRunsOnEachAndKeepsNoRecord() {
		Instance first = start(OnEveryInstance.class);
		start(OnEveryInstance.class);
		eventually().until(() -> this.diary.threads.size() == 2);
		assertThat(first.bean(LockAdmin.class).jobs()).isEmpty();
	}

	@Test
	void failureReachesTheSchedulerAndKeepsTheLastSuccess() {
		Instance app = start(FailsAfterOnce.class, SimpleMeterRegistry.class);
		JobStatus job = awaitOutcome(app, Outcome.FAILED);
		assertThat(job.lastSuccess()).isBetween(this.diary.runs.get(0).start(), this.diary.runs.get(1).start());
		eventually().until(() -> !this.errors.isEmpty());
		assertThat(this.errors.peek()).hasMessage("second run");
		eventually().until(() -> gauge(app, "overdue") > 0.2 && gauge(app, "since.success") > 0.2);
	}

	@Test
	void jobThatHasJustSucceededIsNotOverdueOnAnyInstance() {
		awaitOutcome(start(List.of("period=1h"), AtARate.class), Outcome.SUCCEEDED);
		Instance other = start(List.of("period=1h"), AtARate.class, SimpleMeterRegistry.class);
		eventually().until(() -> gauge(other, "since.success") > 0.2 && gauge(other, "overdue") == 0);
	}

	private static double gauge(Instance app, String name) {
		return app.bean(MeterRegistry.class)
			.get("distlock.job." + name)
			.tag("lock", "job")
			.timeGauge()
			.value(TimeUnit.SECONDS);
	}

	@Test
	void runWhoseInstanceDiedShowsAsUnfinishedAndIsNotRepeated() {
		Instance survivor = dieDuringARun(Hourly.class);
		JobStatus.Run run = awaitOutcome(survivor, Outcome.UNFINISHED).lastRun();
		assertThat(run.instance()).isEqualTo("instance-0");
		assertThat(run.end()).isNull();
		assertRunsStayAt(1);
	}

	@Test
	void catchUpRepeatsTheTickWhoseInstanceDied() {
		dieDuringARun(HourlyCatchingUp.class);
		this.diary.awaitRuns(2);
		assertThat(this.diary.runs.get(1).tick()).isEqualTo(this.diary.runs.get(0).tick());
		assertThat(this.diary.runs.get(1).instance()).isEqualTo("instance-1");
		assertThat(this.errors).noneMatch(LockBusyException.class::isInstance);
	}

	/**
	 * The instance loses its Redis for good, which the others cannot tell from a crash.
	 */
	private Instance dieDuringARun(Class<?> job) {
		RedisServer redis = this.rig.own(new RedisServer());
		Relay network = this.rig.own(new Relay(redis.port()));
		start(Rig.with(network.settings(), SHORT_LEASE.get(0)), job);
		this.diary.awaitRuns(1);
		Instance survivor = start(redis.settings(), job);
		network.cut();
		return survivor;
	}

	@Test
	void catchUpRepeatsARunThatFailsDuringAShutdown() {
		Instance stopping = start(HourlyCatchingUp.class, FailsWorkAtClose.class);
		this.diary.awaitRuns(1);
		start(HourlyCatchingUp.class);
		stopping.close();
		this.diary.awaitRuns(2);
		assertThat(this.diary.runs.get(1).instance()).isEqualTo("instance-1");
		assertRunsStayAt(2);
	}

	@Test
	void runWhoseLeaseAnOutageHasCostIsUnfinished() {
		Instance app = start(SHORT_LEASE, Hourly.class);
		this.diary.awaitRuns(1);
		this.store.setUnavailable(true);
		eventually().until(() -> app.holding() == 0);
		this.store.setUnavailable(false);
		awaitOutcome(app, Outcome.UNFINISHED);
		eventually().during(Duration.ofMillis(600)).until(() -> job(app).lastRun().outcome() == Outcome.UNFINISHED);
	}

	@Test
	void catchUpRunsATickOnceItsLockIsFree() {
		Instance holder = start();
		this.diary.resumed.complete(true);
		Instant missed;
		try (Lease ignored = holder.locks().acquire("job")) {
			start(List.of("distributed-lock.wait-time=0"), HourlyCatchingUp.class);
			missed = eventually().until(() -> job(holder).missedTick(), Objects::nonNull);
			assertRunsStayAt(0);
		}
		JobStatus job = awaitOutcome(holder, Outcome.SUCCEEDED);
		assertThat(job.lastRun().tick()).isEqualTo(missed);
		assertThat(job.missedTick()).isNull();
		assertThat(this.errors).hasSize(1);
	}

	@Test
	void runThatLosesItsLockFailsAndHoldsUpNoLaterTick() {
		List<String> settings = List.of("distributed-lock.max-hold-time=2s");
		// With a thread for each task, only the job keeps an instance from a second run.
		start(settings, SchedulerTests.OwnSchedulers.class, Slow.class);
		start(settings, SchedulerTests.OwnSchedulers.class, Slow.class);
		this.diary.awaitRuns(2);
		assertRunsStayAt(2);
		assertThat(awaitOutcome(start(), Outcome.FAILED).lastSuccess()).isNull();
		assertThat(this.diary.runs).map(JobStatus.Run::instance).doesNotHaveDuplicates();
	}

	@Test
	void tickInAnOutageFailsOnceAndRunsAfterIt() {
		this.store.setUnavailable(true);
		start(List.of("period=1h"), AtARate.class);
		eventually().until(() -> !this.errors.isEmpty());
		assertRunsStayAt(0);
		this.store.setUnavailable(false);
		this.diary.awaitRuns(1);
		assertThat(this.errors).singleElement().isInstanceOf(LockUnavailableException.class);
	}

	@Test
	void jobThatMayProceedRunsEachTickOfAnOutageAndDoesNotRepeatIt() {
		this.store.setUnavailable(true);
		start(List.of("period=1h"), Proceeding.class);
		eventually().until(() -> this.diary.threads.size() == 1);
		this.store.setUnavailable(false);
		start(List.of("period=50ms"), Proceeding.class).close();
		int before = this.diary.threads.size();
		eventually().during(Duration.ofMillis(1300)).until(() -> this.diary.threads.size() == before);
		this.store.setUnavailable(true);
		start(List.of("period=50ms"), Proceeding.class);
		eventually().until(() -> this.diary.threads.size() >= before + 3);
	}

	@Test
	void stoppedContextRunsNoTickUntilItIsStartedAgain() {
		Instance app = start(List.of("period=20ms"), AtARate.class);
		this.diary.awaitRuns(1);
		ConfigurableApplicationContext context = (ConfigurableApplicationContext) app.context();
		context.stop();
		app.awaitIdle();
		int runs = this.diary.runs.size();
		assertRunsStayAt(runs);
		context.start();
		this.diary.awaitRuns(runs + 1);
	}

	static class FailsWorkAtClose {

		@Autowired
		Diary diary;

		@Autowired
		LockAdmin admin;

		@EventListener(ContextClosedEvent.class)
		void failWork() {
			this.diary.resumed.completeExceptionally(new IllegalStateException("told to stop"));
			eventually().until(() -> this.admin.heldHere().isEmpty());
		}

	}

	static class EverySecond extends Work {

		@Scheduled(cron = "* * * * * *")
		@DistributedLock(name = "job")
		void run() {
			note();
		}

	}

	static class Sibling extends EverySecond {

	}

	static class AtARate extends Work {

		@Scheduled(fixedRateString = "${period}", initialDelayString = "${first:0}")
		@DistributedLock(name = "job")
		void run() {
			note();
		}

	}

	static class WithADelay extends Work {

		@Scheduled(fixedDelayString = "${period}")
		@DistributedLock(name = "job")
		void run() {
			noteAndPause();
		}

	}

	static class Slow extends Work {

		@Scheduled(fixedRate = 50)
		@DistributedLock(name = "job")
		void run() {
			noteAndPause();
		}

	}

	static class Hourly extends Work {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		void run() {
			noteAndPause();
		}

	}

	static class HourlyCatchingUp extends Work {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job", catchUp = true)
		void run() {
			noteAndPause();
		}

	}

	static class FailsAfterOnce extends Work {

		@Scheduled(fixedRate = 50)
		@DistributedLock(name = "job")
		void run() {
			if (note() > 1) {
				throw new IllegalStateException("second run");
			}
		}

	}

	static class OnEveryInstance extends Work {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job", everyInstance = true)
		void run() {
			this.diary.threads.add(Thread.currentThread());
		}

	}

	static class Proceeding extends Work {

		@Scheduled(fixedRateString = "${period}")
		@DistributedLock(name = "job", onUnavailable = OnUnavailable.PROCEED)
		void run() {
			this.diary.threads.add(Thread.currentThread());
		}

	}

}
