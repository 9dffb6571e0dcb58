package dev.distlock.internal.jobs.scheduling;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;

import dev.distlock.internal.jobs.JobDefinition;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Takes the place of Spring's processor of {@code @Scheduled}, since nothing else sees a
 * task together with its bean and method. It changes nothing for any other method.
 */
public final class JobProcessor extends ScheduledAnnotationBeanPostProcessor {

	private final JobRegistrar registrar;

	private @Nullable ConfigurableBeanFactory beans;

	public JobProcessor() {
		this(new JobRegistrar());
	}

	private JobProcessor(JobRegistrar registrar) {
		super(registrar);
		this.registrar = registrar;
	}

	@Override
	public void setBeanFactory(BeanFactory beans) {
		super.setBeanFactory(beans);
		this.beans = (ConfigurableBeanFactory) beans;
		this.registrar.setJobs(() -> beans.getBean(Jobs.class));
	}

	@Override
	protected void processScheduled(Scheduled scheduled, Method method, Object bean) {
		ConfigurableBeanFactory beans = Objects.requireNonNull(this.beans);
		LockedMethods locks = beans.getBean(LockedMethods.class);
		if (!locks.isJob(method)) {
			super.processScheduled(scheduled, method, bean);
			return;
		}
		String zone = new EmbeddedValueResolver(beans).resolveStringValue(scheduled.zone());
		// Advice sees the method behind the bridge that a public subclass may have.
		Method bridged = BridgeMethodResolver.findBridgedMethod(method);
		JobMethod job = new JobMethod(bean, bridged,
				(StringUtils.hasText(zone) && StringUtils.hasText(scheduled.cron()))
						? StringUtils.parseTimeZoneString(zone).toZoneId() : null,
				JobAdvice.addTo(bean, bridged), locks);
		JobMethod.REGISTERING.set(job);
		try {
			super.processScheduled(scheduled, method, bean);
		}
		finally {
			JobMethod.REGISTERING.remove();
		}
	}

	/** For a test: reads a method's schedules, whether or not scheduling is enabled. */
	public static List<JobDefinition> schedulesOf(Object bean, String methodName, ConfigurableBeanFactory beans) {
		JobProcessor processor = new JobProcessor();
		processor.setBeanFactory(beans);
		processor.setEmbeddedValueResolver(new EmbeddedValueResolver(beans));
		Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
		for (Method method : MethodIntrospector.selectMethods(type,
				(ReflectionUtils.MethodFilter) (any) -> any.getName().equals(methodName))) {
			AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class)
				.forEach((scheduled) -> processor.processScheduled(scheduled, method, bean));
		}
		List<JobDefinition> schedules = processor.registrar.unscheduled();
		Assert.isTrue(!schedules.isEmpty(), () -> ClassUtils.getUserClass(type).getName() + " has no job "
				+ LogText.of(methodName)
				+ ". Name a method that has @Scheduled with a schedule that is not disabled, and @DistributedLock without everyInstance");
		return schedules;
	}

}
