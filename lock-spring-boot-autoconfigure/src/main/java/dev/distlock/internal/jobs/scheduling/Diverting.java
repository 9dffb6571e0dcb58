package dev.distlock.internal.jobs.scheduling;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Function;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;

/**
 * Passes each task to the scheduler, unless it is a job's.
 *
 * @param startJob returns null for a task that is not a job's
 */
record Diverting(TaskScheduler scheduler,
		Function<Runnable, @Nullable ScheduledFuture<?>> startJob) implements TaskScheduler {

	@Override
	public Clock getClock() {
		return this.scheduler.getClock();
	}

	@Override
	public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
		ScheduledFuture<?> job = this.startJob.apply(task);
		return (job != null) ? job : this.scheduler.schedule(task, trigger);
	}

	@Override
	public ScheduledFuture<?> schedule(Runnable task, Instant start) {
		return jobOr(task, () -> this.scheduler.schedule(task, start));
	}

	@Override
	public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
		return jobOr(task, () -> this.scheduler.scheduleAtFixedRate(task, start, period));
	}

	@Override
	public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
		return jobOr(task, () -> this.scheduler.scheduleAtFixedRate(task, period));
	}

	@Override
	public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
		return jobOr(task, () -> this.scheduler.scheduleWithFixedDelay(task, start, delay));
	}

	@Override
	public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
		return jobOr(task, () -> this.scheduler.scheduleWithFixedDelay(task, delay));
	}

	private ScheduledFuture<?> jobOr(Runnable task, Supplier<ScheduledFuture<?>> asUsual) {
		ScheduledFuture<?> job = this.startJob.apply(task);
		return (job != null) ? job : asUsual.get();
	}

}
