package dev.distlock.internal.jobs.scheduling;

import java.lang.reflect.Method;
import java.util.List;

import dev.distlock.DistributedLock;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.scheduling.config.TaskManagementConfigUtils;
import org.springframework.util.Assert;

/** Says which locked methods are jobs, and refuses those whose ticks cannot be known. */
public final class JobRules {

	private JobRules() {
	}

	public static boolean isJob(Method method, List<DistributedLock> locks) {
		return locks.stream().anyMatch((lock) -> !lock.everyInstance())
				&& !AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class)
					.isEmpty();
	}

	/**
	 * Checks any locked method. The checks that need its schedule come when Spring
	 * schedules it.
	 */
	public static void check(Method method, boolean async, List<DistributedLock> locks, ListableBeanFactory beans) {
		if (!isJob(method, locks)) {
			Assert.isTrue(locks.stream().noneMatch(DistributedLock::catchUp),
					"catchUp is for a @Scheduled method that runs once for each tick. "
							+ "Put @Scheduled on this very method and leave everyInstance off, or remove catchUp");
			return;
		}
		Assert.isTrue(locks.stream().noneMatch(DistributedLock::everyInstance),
				"only some of its annotations set everyInstance. Set it on all of them or on none");
		Assert.isTrue(
				beans.getBeansOfType(ScheduledAnnotationBeanPostProcessor.class, false, false)
					.values()
					.stream()
					.allMatch(JobProcessor.class::isInstance),
				"the application has a ScheduledAnnotationBeanPostProcessor of its own, which would hide the ticks. "
						+ "Use @EnableScheduling with a SchedulingConfigurer" + JobMethod.OR_EVERY_INSTANCE);
		Assert.isTrue(!async || !beans.containsBean(TaskManagementConfigUtils.ASYNC_EXECUTION_ASPECT_BEAN_NAME),
				"a woven @Async moves it to another thread without its tick. Remove @Async and give the scheduler more threads"
						+ JobMethod.OR_EVERY_INSTANCE);
	}

}
