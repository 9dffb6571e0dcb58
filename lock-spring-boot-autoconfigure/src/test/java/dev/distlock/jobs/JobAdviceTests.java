package dev.distlock.jobs;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.JobStatus.Outcome;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.OnBusy;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.SqlDatabase;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.transaction.annotation.Transactional;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** A run lasts as long as its work, whatever advice or return type the method has. */
class JobAdviceTests extends JobTestCase {

	@ParameterizedTest
	@ValueSource(classes = { InAnExecutor.class, ReturnsAMono.class, ReturnsAFlux.class })
	void workThatGoesOnElsewhereIsOneRunUntilItEnds(Class<?> job) {
		Instance first = start(job, Advice.class);
		this.diary.awaitRuns(1);
		start(job, Advice.class);
		assertRunsStayAt(1);
		assertThat(job(first).lastRun().outcome()).isEqualTo(Outcome.RUNNING);

		this.diary.resumed.complete(true);
		this.diary.awaitRuns(4);
		assertThat(job(first).lastSuccess()).isNotNull();
		assertThat(this.diary.ticks()).doesNotHaveDuplicates();
	}

	@ParameterizedTest
	@ValueSource(classes = { InAnExecutor.class, ReturnsAMono.class, ReturnsAFlux.class })
	void workThatFailsElsewhereShowsAsFailed(Class<?> job) {
		this.diary.resumed.completeExceptionally(new IllegalStateException("the work has failed"));
		assertThat(awaitOutcome(start(job, Advice.class), Outcome.FAILED).lastSuccess()).isNull();
	}

	@ParameterizedTest
	@ValueSource(classes = { Retried.class, RetriedInAnExecutor.class, RetriedMono.class })
	void retriesBelongToTheRunOfTheirTick(Class<?> job) {
		Instance app = start(job, Advice.class);
		JobStatus.Run run = awaitOutcome(app, Outcome.SUCCEEDED).lastRun();
		assertThat(this.diary.runs).hasSize(3)
			.containsOnly(new JobStatus.Run(run.tick(), run.instance(), run.start(), null, Outcome.RUNNING));
	}

	@Test
	void executorThatDropsItsTasksLeavesTheTickToAnotherInstance() {
		start(RetriedInAnExecutor.class, Advice.class, Dropping.class);
		eventually().until(() -> !this.diary.threads.isEmpty());
		JobStatus job = awaitOutcome(start(RetriedInAnExecutor.class, Advice.class), Outcome.SUCCEEDED);
		assertThat(job.lastRun().instance()).isEqualTo("instance-1");
	}

	@Test
	void publisherThatTheApplicationAsksForIsNoTick() {
		Instance app = start(RetriedMono.class, Advice.class);
		JobStatus job = awaitOutcome(app, Outcome.SUCCEEDED);
		assertThat(app.bean(RetriedMono.class).run().block()).isEqualTo(4);
		assertThat(job(app)).isEqualTo(job);
	}

	@Test
	void publisherThatTheShutdownCancelsIsUnfinished() {
		Instance other = start();
		Instance app = start(ReturnsAMono.class);
		this.diary.awaitRuns(1);
		app.bean(ScheduledAnnotationBeanPostProcessor.class).destroy();
		awaitOutcome(other, Outcome.UNFINISHED);
	}

	@Test
	void guardedTransactionCommitsOnceAndItsRollbackIsAFailure() {
		SqlDatabase database = SqlDatabase.create(Dialect.H2);
		database.jdbc().execute("CREATE TABLE report (id INT)");
		Instance app = start(database.storeSettings(), SqlDatabase.Beans.class, Guarded.class);
		start(database.storeSettings(), SqlDatabase.Beans.class, Guarded.class);
		assertThat(awaitOutcome(app, Outcome.FAILED).lastSuccess()).isNotNull();
		assertThat(database.jdbc().queryForList("SELECT id FROM report", Integer.class)).containsExactly(1);

	}

	@Test
	void tickThatIsSkippedOrFallsBackIsNoSuccess() {
		Instance holder = start();
		try (Lease ignored = holder.locks().acquire("job")) {
			start(Skipping.class, FallingBack.class);
			List<JobStatus> jobs = eventually().until(holder.bean(LockAdmin.class)::jobs,
					(all) -> all.stream().filter((job) -> job.missedTick() != null).count() == 2);
			assertThat(jobs).allMatch((job) -> job.lastRun() == null && job.lastSuccess() == null);
			assertThat(this.diary.threads).hasSize(1);
			assertThat(this.errors).isEmpty();
		}
	}

	@Test
	void jobThatIsInheritedFromAHiddenClassKeepsItsTick() {
		awaitOutcome(start(Visible.class, Advice.class), Outcome.SUCCEEDED);
		start(Visible.class, Advice.class);
		assertRunsStayAt(1);
	}

	@Test
	void tickThatOtherAdviceSkipsIsMissedAndLeftToAnotherInstance() {
		Instance standby = start(TickTests.HourlyCatchingUp.class, Standby.class);
		eventually().until(() -> job(standby).missedTick() != null);
		eventually().during(Duration.ofMillis(1300)).until(() -> standby.bean(Standby.class).skipped.get() == 1);
		assertThat(job(standby).lastRun()).isNull();
		start(TickTests.HourlyCatchingUp.class);
		this.diary.awaitRuns(1);
	}

	@Test
	void failureThatOtherAdviceSwallowsIsStillAFailure() {
		this.diary.resumed.completeExceptionally(new IllegalStateException("the work has failed"));
		awaitOutcome(start(TickTests.Hourly.class, Swallowing.class), Outcome.FAILED);
		assertThat(this.errors).isEmpty();
	}

	@Test
	void falseConditionStillRunsTheTickOnce() {
		awaitOutcome(start(Unlocked.class), Outcome.SUCCEEDED);
		start(Unlocked.class);
		assertRunsStayAt(1);
	}

	@EnableAsync
	@EnableResilientMethods
	static class Advice {

	}

	@Aspect
	@Order(0)
	static class Standby {

		final AtomicInteger skipped = new AtomicInteger();

		@Around("@annotation(org.springframework.scheduling.annotation.Scheduled)")
		void skip() {
			this.skipped.incrementAndGet();
		}

	}

	@Aspect
	@Order(0)
	static class Swallowing {

		@Around("@annotation(org.springframework.scheduling.annotation.Scheduled)")
		Object swallow(ProceedingJoinPoint call) {
			try {
				return call.proceed();
			}
			catch (Throwable ex) {
				return null;
			}
		}

	}

	static class Hidden extends Work {

		@Async
		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		public void run() {
			note();
		}

	}

	/** The compiler gives it a bridge to the inherited method. */
	public static class Visible extends Hidden {

	}

	static class Dropping implements AsyncConfigurer {

		@Autowired
		Diary diary;

		@Override
		public Executor getAsyncExecutor() {
			return (task) -> this.diary.threads.add(Thread.currentThread());
		}

	}

	static class InAnExecutor extends Work {

		@Async
		@Scheduled(fixedRate = 50)
		@DistributedLock(name = "job")
		void run() {
			noteAndPause();
		}

	}

	static class ReturnsAMono extends Work {

		@Scheduled(fixedRate = 50)
		@DistributedLock(name = "job")
		Mono<Boolean> run() {
			note();
			return Mono.fromFuture(this.diary.resumed, true);
		}

	}

	static class ReturnsAFlux extends Work {

		@Scheduled(fixedDelay = 50)
		@DistributedLock(name = "job")
		Flux<Boolean> run() {
			note();
			return Flux.just(false).concatWith(Mono.fromFuture(this.diary.resumed, true));
		}

	}

	abstract static class FailsTwice extends Work {

		int attempt() {
			int attempt = note();
			if (attempt < 3) {
				throw new IllegalStateException("attempt " + attempt);
			}
			return attempt;
		}

	}

	static class Retried extends FailsTwice {

		@Retryable(delay = 20)
		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		public void run() {
			attempt();
		}

	}

	static class RetriedInAnExecutor extends FailsTwice {

		@Async
		@Retryable(delay = 20)
		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		public void run() {
			attempt();
		}

	}

	static class RetriedMono extends FailsTwice {

		@Retryable(delay = 20)
		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		public Mono<Integer> run() {
			return Mono.fromSupplier(this::attempt);
		}

	}

	static class Guarded extends Work {

		@Autowired
		JdbcTemplate jdbc;

		@Transactional
		@Scheduled(fixedDelay = 50)
		@DistributedLock(name = "job", guardCommit = true)
		public void run() {
			int run = note();
			// The guard has a row for as long as the lock is held.
			this.jdbc.update("INSERT INTO report SELECT CAST(? AS INT) FROM distlock_guard", run);
			if (run > 1) {
				throw new IllegalStateException("rolled back");
			}
		}

	}

	static class Skipping extends Work {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job", onBusy = OnBusy.SKIP)
		void run() {
			note();
		}

	}

	static class FallingBack extends Work {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job", waitTime = "0", fallback = "instead")
		void run() {
			note();
		}

		void instead() {
			this.diary.threads.add(Thread.currentThread());
		}

	}

	static class Unlocked extends Work {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job", condition = "false")
		void run() {
			note();
		}

	}

}
