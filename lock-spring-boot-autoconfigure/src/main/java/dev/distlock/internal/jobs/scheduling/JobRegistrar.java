package dev.distlock.internal.jobs.scheduling;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.internal.jobs.JobDefinition;
import dev.distlock.internal.jobs.JobLoop;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.support.Durations;
import org.jspecify.annotations.Nullable;

import org.springframework.scheduling.SchedulingAwareRunnable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.OneTimeTask;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.config.TriggerTask;

/**
 * Spring's registrar, which gives the tasks of jobs to {@link Jobs} in place of the
 * scheduler. They stay Spring's tasks, so the actuator lists them and their bean's
 * destruction cancels them.
 */
final class JobRegistrar extends ScheduledTaskRegistrar {

	/** The jobs that wait for the scheduler, by their task's runnable. */
	private final Map<Runnable, Pending> pending = new ConcurrentHashMap<>();

	/** All tasks that Spring has found before it had a scheduler. */
	private final Set<Task> found = ConcurrentHashMap.newKeySet();

	/** Whether a configurer has scheduled a task itself, which is then in no list. */
	private volatile boolean scheduledDirectly;

	private volatile @Nullable Supplier<Jobs> jobs;

	void setJobs(Supplier<Jobs> jobs) {
		this.jobs = jobs;
	}

	@Override
	public @Nullable ScheduledTask scheduleTriggerTask(TriggerTask task) {
		return super.scheduleTriggerTask(noted(task));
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
		if (scheduler == null) {
			this.found.add(task);
		}
		else if (!this.pending.containsKey(task.getRunnable())) {
			this.scheduledDirectly = this.scheduledDirectly || !this.found.contains(task);
		}
		else if (!(scheduler instanceof Diverting)) {
			setTaskScheduler(diverting(scheduler));
		}
		return task;
	}

	/**
	 * A configurer may remove a job's task. If it has also added tasks, one of those may
	 * wrap the job, which every instance would then run.
	 */
	@Override
	protected void scheduleTasks() {
		Set<Task> tasks = Stream
			.of(getCronTaskList(), getFixedRateTaskList(), getFixedDelayTaskList(), getTriggerTaskList())
			.flatMap(List::stream)
			.collect(Collectors.toSet());
		boolean added = !this.found.containsAll(tasks) || this.scheduledDirectly;
		for (Pending job : this.pending.values()) {
			if (added && !tasks.contains(job.task())) {
				throw job.method()
					.refusal("a SchedulingConfigurer has removed its task and added others, which may hide the ticks. "
							+ "Wrap tasks with a TaskDecorator on the scheduler, turn a job off with cron = \"-\""
							+ JobMethod.OR_EVERY_INSTANCE, null);
			}
		}
		this.found.clear();
		super.scheduleTasks();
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

	/**
	 * The scheduler also gets a task that is never due. Its thread then keeps the JVM
	 * alive, as for any schedule, and a qualifier that names no scheduler is refused now.
	 */
	private ScheduledFuture<?> start(Pending job, TaskScheduler scheduler) {
		String qualifier = ((SchedulingAwareRunnable) job.task().getRunnable()).getQualifier();
		NeverDue trigger = new NeverDue(scheduler.getClock());
		Future<?> standIn = scheduler.schedule(new Qualified(() -> {
		}, qualifier), trigger);
		Runnable cancelStandIn = () -> Optional.ofNullable(standIn).ifPresent((task) -> task.cancel(false));
		try {
			JobLoop loop = Objects.requireNonNull(this.jobs)
				.get()
				.schedule(job.method().define(job.task(), trigger.clock.getZone()),
						(call) -> scheduler.schedule(new Qualified(call, qualifier), trigger.clock.instant()));
			loop.whenComplete((never, cancelled) -> cancelStandIn.run());
			return loop;
		}
		catch (RuntimeException refusal) {
			cancelStandIn.run();
			throw refusal;
		}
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

	/** Only a trigger sees the clock of the real scheduler, behind Spring's router. */
	private static final class NeverDue implements Trigger {

		private volatile Clock clock;

		NeverDue(Clock clock) {
			this.clock = clock;
		}

		@Override
		public Instant nextExecution(TriggerContext context) {
			this.clock = context.getClock();
			return this.clock.instant().plus(Durations.FOR_EVER);
		}

	}

	/** Runs on the scheduler that {@code @Scheduled} names. */
	private record Qualified(Runnable call, @Nullable String getQualifier) implements SchedulingAwareRunnable {

		@Override
		public void run() {
			this.call.run();
		}

	}

}
