package dev.distlock.jobs;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.JobStatus.Outcome;
import dev.distlock.LockAdmin;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.support.Instance;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Primary;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.IntervalTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.scheduling.support.TaskUtils;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

/** How jobs fit into the application's scheduling, and which of them stop its start. */
class SchedulerTests extends JobTestCase {

	@Test
	void jobRunsOnTheSchedulerThatItNamesOrThatAConfigurerSets() {
		start(OwnSchedulers.class, OnANamedScheduler.class);
		start(Configurer.class, Hourly.class);
		this.diary.awaitRuns(2);
		assertThat(this.diary.threads).map(Thread::getName).containsExactlyInAnyOrder("named-1", "configured-1");
	}

	@Test
	void schedulerThatStartsAThreadForEachTaskRunsEachTickOnce() {
		IntStream.range(0, 2).forEach((i) -> start(OwnSchedulers.class, Repeated.class));
		this.diary.awaitRuns(this.diary.runs.size() + 5);
		assertThat(this.diary.ticks()).doesNotHaveDuplicates();
		assertThat(this.diary.threads).allMatch((thread) -> thread.getName().startsWith("fresh-"));
	}

	@Test
	@EnabledForJreRange(min = JRE.JAVA_21)
	void virtualThreadsRunEachTickOnce() {
		IntStream.range(0, 2).forEach((i) -> start(List.of("spring.threads.virtual.enabled=true"), Repeated.class));
		this.diary.awaitRuns(this.diary.runs.size() + 5);
		assertThat(this.diary.ticks()).doesNotHaveDuplicates();
		assertThat(this.diary.threads).allMatch((thread) -> thread.toString().startsWith("VirtualThread"));
	}

	@Test
	void eachScheduleOfAMethodHasARecordAndTheSchedulersZoneUnlessItNamesOne() {
		LockAdmin admin = start(OwnSchedulers.class, Repeated.class).bean(LockAdmin.class);
		eventually().untilAsserted(() -> assertThat(admin.jobs()).map(JobStatus::schedule)
			.containsExactly("cron 0 0 4 30 2 * +05:45", "cron 0 0 4 30 2 * Asia/Tokyo", "fixedRate PT0.05S"));
	}

	@Test
	void schedulersClockStartsNoTickEarly() {
		start(OwnSchedulers.class, TickTests.EverySecond.class);
		this.diary.awaitRuns(1);
		assertThat(this.diary.ticks().get(0)).isBeforeOrEqualTo(Instant.now());
	}

	@Test
	void jobOfALazyBeanStartsWithItAndEndsWhenItIsDestroyed() {
		Instance app = start(Late.class);
		assertThat(app.bean(LockAdmin.class).jobs()).isEmpty();
		app.bean(Late.class);
		this.diary.awaitRuns(2);
		assertThat(job(app).scheduledHere()).isTrue();

		((GenericApplicationContext) app.context()).getDefaultListableBeanFactory()
			.destroySingleton("schedulerTests.Late");
		app.awaitIdle();
		assertThat(job(app).scheduledHere()).isFalse();
		int runs = this.diary.runs.size();
		// A call that had begun may still run.
		eventually().during(Duration.ofMillis(1300))
			.failFast(() -> this.diary.runs.size() > runs + 1)
			.until(() -> true);
	}

	@Test
	void unlockedTaskRunsOnEveryInstanceAndAJobIsListedBesideIt() {
		Instance first = start(Plain.class, Hourly.class);
		start(Plain.class, Hourly.class);
		eventually().until(() -> this.diary.threads.size() == 3);
		assertThat(first.bean(ScheduledTaskHolder.class).getScheduledTasks()).map(Object::toString)
			.containsExactlyInAnyOrder(Plain.class.getName() + ".run", Hourly.class.getName() + ".run");
	}

	@Test
	void beansOfOneClassWithKeysOfTheirOwnAreTwoJobs() {
		start(List.of("second=b"), Twins.class);
		start(List.of("second=b"), Twins.class);
		assertRunsStayAt(2);
	}

	@ParameterizedTest
	@MethodSource
	void jobWhoseTicksCannotBeKnownStopsTheStart(List<Class<?>> beans, String reason) {
		assertThatException().isThrownBy(() -> start(List.of("second=a"), beans.toArray(Class<?>[]::new)))
			.withStackTraceContaining(reason)
			.withStackTraceContaining("@DistributedLock")
			.withStackTraceContaining("everyInstance");
	}

	static Stream<Arguments> jobWhoseTicksCannotBeKnownStopsTheStart() {
		return Stream.of(arguments(List.of(Once.class), "no tick in common"),
				arguments(List.of(Staggered.class), "differ only in their initial delay"),
				arguments(List.of(Twins.class), "two beans schedule it"),
				arguments(List.of(KeyComesLater.class), "needed from the start"),
				arguments(List.of(CatchesUpUnscheduled.class), "catchUp is for a @Scheduled method"),
				arguments(List.of(CatchesUpEverywhere.class), "catchUp is for a @Scheduled method"),
				arguments(List.of(Wrapping.class, Hourly.class), "has removed its task"),
				arguments(List.of(WrappingAtOnce.class, Hourly.class), "has removed its task"),
				arguments(List.of(Undecided.class), "only some of its annotations"), arguments(
						List.of(OwnProcessor.class, Hourly.class), "ScheduledAnnotationBeanPostProcessor of its own"));
	}

	@Test
	void configurerMayRemoveAJobOrAddATaskBesideIt() {
		assertThat(start(Removing.class, Hourly.class).bean(Jobs.class).all()).isEmpty();
		assertThat(start(KeepingTheRest.class, Hourly.class, Plain.class).bean(Jobs.class).all()).isEmpty();
		awaitOutcome(start(Adding.class, Hourly.class), Outcome.SUCCEEDED);
	}

	@Test
	void jobThatIsNotDueKeepsTheJvmAliveAsAnyScheduleDoes() {
		ThreadPoolTaskScheduler scheduler = start(List.of("period=1h", "first=1h"), TickTests.AtARate.class)
			.bean(ThreadPoolTaskScheduler.class);
		assertThat(scheduler.getPoolSize()).isOne();
		assertThat(scheduler.isDaemon()).isFalse();
	}

	@Test
	void refusedJobLeavesNoThreadThatWouldKeepTheJvmAlive() {
		assertThatException().isThrownBy(() -> start(OwnExecutor.class, Once.class))
			.withStackTraceContaining("no tick in common");
		eventually().until(OwnExecutor.EXECUTOR::isTerminated);
	}

	@Test
	void ownProcessorStillSchedulesAMethodForEveryInstance() {
		start(OwnProcessor.class, TickTests.OnEveryInstance.class);
		eventually().until(() -> !this.diary.threads.isEmpty());
	}

	static class OwnSchedulers {

		/** Its clock is a day ahead. */
		@Bean
		@Primary
		SimpleAsyncTaskScheduler taskScheduler() {
			SimpleAsyncTaskScheduler scheduler = new SimpleAsyncTaskScheduler();
			scheduler.setThreadNamePrefix("fresh-");
			scheduler.setClock(Clock.offset(Clock.system(ZoneOffset.of("+05:45")), Duration.ofDays(1)));
			return scheduler;
		}

		@Bean
		ThreadPoolTaskScheduler named() {
			return new ThreadPoolTaskScheduler();
		}

	}

	static class Configurer implements SchedulingConfigurer, AutoCloseable {

		private final ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();

		@Override
		public void configureTasks(ScheduledTaskRegistrar registrar) {
			this.scheduler.setThreadNamePrefix("configured-");
			this.scheduler.initialize();
			registrar.setScheduler(this.scheduler);
		}

		@Override
		public void close() {
			this.scheduler.shutdown();
		}

	}

	static class Removing implements SchedulingConfigurer {

		@Override
		public void configureTasks(ScheduledTaskRegistrar registrar) {
			registrar.setFixedRateTasksList(new ArrayList<>());
		}

	}

	static class Adding implements SchedulingConfigurer {

		@Override
		public void configureTasks(ScheduledTaskRegistrar registrar) {
			registrar.addCronTask(Thread::onSpinWait, "@yearly");
		}

	}

	static class KeepingTheRest extends Removing {

		@Override
		public void configureTasks(ScheduledTaskRegistrar registrar) {
			List<IntervalTask> tasks = registrar.getFixedRateTaskList();
			super.configureTasks(registrar);
			tasks.stream()
				.filter((task) -> task.toString().startsWith(Plain.class.getName()))
				.forEach((task) -> registrar.scheduleFixedRateTask((FixedRateTask) task));
		}

	}

	static class Wrapping extends Removing {

		@Override
		public void configureTasks(ScheduledTaskRegistrar registrar) {
			Runnable job = registrar.getFixedRateTaskList().get(0).getRunnable();
			super.configureTasks(registrar);
			registrar.addFixedRateTask(
					new DelegatingErrorHandlingRunnable(job, TaskUtils.LOG_AND_SUPPRESS_ERROR_HANDLER),
					Duration.ofHours(1));
		}

	}

	static class WrappingAtOnce extends Removing {

		@Override
		public void configureTasks(ScheduledTaskRegistrar registrar) {
			Runnable job = registrar.getFixedRateTaskList().get(0).getRunnable();
			super.configureTasks(registrar);
			registrar.scheduleTriggerTask(new CronTask(job, "@yearly"));
		}

	}

	static class OwnExecutor {

		static final ScheduledThreadPoolExecutor EXECUTOR = new ScheduledThreadPoolExecutor(1);

		@Bean
		ScheduledExecutorService executor() {
			return EXECUTOR;
		}

	}

	static class OwnProcessor {

		@Bean
		static ScheduledAnnotationBeanPostProcessor processor() {
			return new ScheduledAnnotationBeanPostProcessor();
		}

	}

	static class Hourly extends Work {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		void run() {
			note();
		}

	}

	static class Plain extends Work {

		@Scheduled(fixedRateString = "1h")
		void run() {
			this.diary.threads.add(Thread.currentThread());
		}

	}

	static class OnANamedScheduler extends Work {

		@Scheduled(fixedRateString = "1h", scheduler = "named")
		@DistributedLock(name = "job")
		void run() {
			note();
		}

	}

	static class Repeated extends Work {

		@Scheduled(fixedRate = 50)
		@Scheduled(cron = "0 0 4 30 2 *")
		@Scheduled(cron = "0  0 4 30 2 *", zone = "Asia/Tokyo")
		@Scheduled(cron = Scheduled.CRON_DISABLED)
		@DistributedLock(name = "job")
		void run() {
			note("fixedRate");
		}

	}

	@Lazy
	static class Late extends Work {

		@Scheduled(fixedRate = 50)
		@DistributedLock(name = "job")
		void run() {
			note();
		}

	}

	static class Twins {

		@Bean
		Poller first() {
			return new Poller("a");
		}

		@Bean
		Poller second(@Value("${second}") String queue) {
			return new Poller(queue);
		}

	}

	public static class Poller extends Work {

		public final String queue;

		Poller(String queue) {
			this.queue = queue;
		}

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job", key = "#root.target.queue")
		void run() {
			note();
		}

	}

	static class KeyComesLater extends Poller {

		KeyComesLater() {
			super(null);
		}

	}

	static class Once {

		@Scheduled(initialDelay = 1000)
		@DistributedLock(name = "job")
		void run() {
		}

	}

	static class Staggered {

		@Scheduled(fixedRateString = "1h", initialDelayString = "10m")
		@Scheduled(fixedRateString = "1h", initialDelayString = "20m")
		@DistributedLock(name = "job")
		void run() {
		}

	}

	static class CatchesUpUnscheduled {

		@DistributedLock(name = "job", catchUp = true)
		void run() {
		}

	}

	static class CatchesUpEverywhere {

		@Scheduled(cron = "@daily")
		@DistributedLock(name = "job", catchUp = true, everyInstance = true)
		void run() {
		}

	}

	static class Undecided {

		@Scheduled(cron = "@daily")
		@DistributedLock(name = "job", everyInstance = true)
		@DistributedLock(name = "other")
		void run() {
		}

	}

}
