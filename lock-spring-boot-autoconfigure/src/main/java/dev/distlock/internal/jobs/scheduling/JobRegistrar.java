package dev.distlock.internal.jobs.scheduling;

import java.time.Clock;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

import dev.distlock.internal.jobs.JobDefinition;
import dev.distlock.internal.jobs.Jobs;
import org.jspecify.annotations.Nullable;

import org.springframework.scheduling.SchedulingAwareRunnable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.OneTimeTask;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.Task;

/**
 * Spring's registrar, which gives the tasks of jobs to {@link Jobs} in place of the
 * scheduler. They stay Spring's tasks, so the actuator lists them and their bean's
 * destruction cancels them.
 */
final class JobRegistrar extends ScheduledTaskRegistrar {

	/** The jobs that wait for the scheduler, by their task's runnable. */
	private final Map<Runnable, Pending> pending = new ConcurrentHashMap<>();

	private volatile @Nullable Supplier<Jobs> jobs;

	void setJobs(Supplier<Jobs> jobs) {
		this.jobs = jobs;
	}

	@Override
	public @Nullable ScheduledTask scheduleCronTask(CronTask task) {
		return super.scheduleCronTask(noted(task));
	}

	@Override
	public @Nullable ScheduledTask scheduleFixedRateTask(FixedRateTask task) {
		return super.scheduleFixedRateTask(noted(task));
	}

	@Override
	public @Nullable ScheduledTask scheduleFixedDelayTask(FixedDelayTask task) {
		return super.scheduleFixedDelayTask(noted(task));
	}

	@Override
	public @Nullable ScheduledTask scheduleOneTimeTask(OneTimeTask task) {
		return super.scheduleOneTimeTask(noted(task));
	}

	/** Spring passes a task here once it is found, and again once it has a scheduler. */
	private <T extends Task> T noted(T task) {
		JobMethod job = JobMethod.REGISTERING.get();
		if (job != null) {
			// Starting the job may create beans, whose tasks are not this job's.
			JobMethod.REGISTERING.remove();
			this.pending.put(task.getRunnable(), new Pending(job, task));
		}
		TaskScheduler scheduler = super.getScheduler();
		if (this.pending.containsKey(task.getRunnable()) && scheduler != null && !(scheduler instanceof Diverting)) {
			setTaskScheduler(diverting(scheduler));
		}
		return task;
	}

	/** A configurer may keep this registrar, and cast its scheduler. */
	@Override
	public @Nullable TaskScheduler getScheduler() {
		TaskScheduler scheduler = super.getScheduler();
		return (scheduler instanceof Diverting diverting) ? diverting.scheduler() : scheduler;
	}

	private TaskScheduler diverting(TaskScheduler scheduler) {
		return new Diverting(scheduler, (task) -> {
			Pending job = this.pending.remove(task);
			return (job != null) ? start(job, scheduler) : null;
		});
	}

	private ScheduledFuture<?> start(Pending job, TaskScheduler scheduler) {
		String qualifier = ((SchedulingAwareRunnable) job.task().getRunnable()).getQualifier();
		Clock clock = clockOf(scheduler, qualifier);
		return Objects.requireNonNull(this.jobs)
			.get()
			.schedule(job.method().define(job.task(), clock.getZone()),
					(call) -> scheduler.schedule(new Qualified(call, qualifier), clock.instant()));
	}

	/**
	 * Spring's router has the system's clock, and only a trigger sees that of the
	 * scheduler behind it. This also refuses a qualifier that names no scheduler.
	 */
	private static Clock clockOf(TaskScheduler scheduler, @Nullable String qualifier) {
		AtomicReference<Clock> clock = new AtomicReference<>(scheduler.getClock());
		scheduler.schedule(new Qualified(() -> {
		}, qualifier), (context) -> {
			clock.set(context.getClock());
			return null;
		});
		return Objects.requireNonNull(clock.get());
	}

	/** Returns the jobs that no scheduler has been given. */
	List<JobDefinition> unscheduled() {
		return this.pending.values()
			.stream()
			.map((job) -> job.method().define(job.task(), ZoneId.systemDefault()))
			.toList();
	}

	private record Pending(JobMethod method, Task task) {
	}

	/** Runs on the scheduler that {@code @Scheduled} names. */
	private record Qualified(Runnable call, @Nullable String getQualifier) implements SchedulingAwareRunnable {

		@Override
		public void run() {
			this.call.run();
		}

	}

}
