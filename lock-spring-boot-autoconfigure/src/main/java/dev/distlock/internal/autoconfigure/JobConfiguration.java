package dev.distlock.internal.autoconfigure;

import java.util.List;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.jobs.scheduling.JobProcessor;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.store.LockExecutor;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfiguration;
import org.springframework.scheduling.config.TaskManagementConfigUtils;

/** Has locked {@code @Scheduled} methods run once for each tick. */
@Configuration(proxyBeanMethods = false)
class JobConfiguration {

	private static final String PROCESSOR = TaskManagementConfigUtils.SCHEDULED_ANNOTATION_PROCESSOR_BEAN_NAME;

	/** A processor of the application's own stays, and its jobs are refused. */
	@Bean
	static BeanDefinitionRegistryPostProcessor distributedLockScheduling() {
		return (registry) -> {
			if (registry.containsBeanDefinition(PROCESSOR) && isSprings(registry.getBeanDefinition(PROCESSOR))) {
				RootBeanDefinition processor = new RootBeanDefinition(JobProcessor.class);
				processor.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
				processor.getPropertyValues()
					.addPropertyValues(registry.getBeanDefinition(PROCESSOR).getPropertyValues());
				registry.removeBeanDefinition(PROCESSOR);
				registry.registerBeanDefinition(PROCESSOR, processor);
			}
		};
	}

	/** Whether it comes from {@code @EnableScheduling}, or from its twin in XML. */
	private static boolean isSprings(BeanDefinition processor) {
		return SchedulingConfiguration.class.getName().equals(processor.getFactoryBeanName())
				|| ScheduledAnnotationBeanPostProcessor.class.getName().equals(processor.getBeanClassName());
	}

	@Bean
	Jobs distributedLockJobs(LockEngine engine, LockExecutor store, LockPlanner planner, ThreadScope scope,
			LockRuntime runtime) {
		return new Jobs(store, planner, new Acquirer(engine, scope, runtime.callbacks, List.of()), engine.log());
	}

}
