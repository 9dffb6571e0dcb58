package dev.distlock.internal.jobs.scheduling;

import java.lang.reflect.Method;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Objects;

import dev.distlock.internal.jobs.JobDefinition;
import dev.distlock.internal.jobs.Schedule;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.IntervalTask;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.ClassUtils;

/**
 * One bean's job, as Spring has found it for one {@code @Scheduled} annotation.
 *
 * @param zone null unless the annotation names one
 */
record JobMethod(Object bean, Method method, @Nullable ZoneId zone, boolean async, LockedMethods locks) {

	static final String OR_EVERY_INSTANCE = ", or set everyInstance = true to have every instance run it, one at a time";

	/** The job for which Spring is creating a task on this thread. */
	static final ThreadLocal<JobMethod> REGISTERING = new ThreadLocal<>();

	String name() {
		return ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(this.bean)).getName() + "."
				+ this.method.getName();
	}

	/**
	 * @param task holds the schedule, which Spring has resolved and checked
	 */
	JobDefinition define(Task task, ZoneId schedulersZone) {

		Duration initialDelay = (task instanceof IntervalTask interval) ? interval.getInitialDelayDuration()
				: Duration.ZERO;
		checkKeys();
		return new JobDefinition(this.bean, this.method, name(), scheduleOf(task, schedulersZone), initialDelay,
				this.locks.catchesUp(this.method), this.async, this::plan, task.getRunnable());
	}

	private LockPlan plan() {
		return this.locks.planOf(this.method, this.bean);
	}

	private void checkKeys() {
		try {
			plan();
		}
		catch (Misconfiguration ex) {
			throw ex;
		}
		catch (RuntimeException ex) {
			throw refusal("its key names the job's record, and so is needed from the start, on any thread. "
					+ "Use a key that is known then" + OR_EVERY_INSTANCE + ". " + ex.getMessage(), ex);
		}
	}

	private Schedule scheduleOf(Task task, ZoneId schedulersZone) {
		if (task instanceof CronTask cron) {
			return new Schedule.Cron(CronExpression.parse(cron.getExpression()),
					Objects.requireNonNullElse(this.zone, schedulersZone), this.zone != null);
		}
		if (!(task instanceof IntervalTask interval)) {
			throw refusal(
					"it runs once after each instance's start, so instances have no tick in common. Give it a schedule"
							+ OR_EVERY_INSTANCE,
					null);
		}
		Duration period = interval.getIntervalDuration().truncatedTo(ChronoUnit.MILLIS);
		if (period.isZero()) {
			throw refusal("its period is shorter than a millisecond. Lengthen it" + OR_EVERY_INSTANCE, null);
		}
		return (task instanceof FixedRateTask) ? new Schedule.FixedRate(period) : new Schedule.FixedDelay(period);
	}

	Misconfiguration refusal(String reason, @Nullable Throwable cause) {
		return new Misconfiguration("@DistributedLock on " + name() + ": " + reason, cause);
	}

}
