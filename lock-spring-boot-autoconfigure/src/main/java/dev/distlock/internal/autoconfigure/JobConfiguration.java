package dev.distlock.internal.autoconfigure;

import java.util.List;
import java.util.stream.Stream;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.jobs.scheduling.JobProcessor;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.store.LockExecutor;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfiguration;

/** Has locked {@code @Scheduled} methods run once for each tick. */
@Configuration(proxyBeanMethods = false)
class JobConfiguration {

	/** The end of its bean's name. The rest differs between Spring 6 and 7. */
	private static final String PROCESSOR = ".internalScheduledAnnotationProcessor";

	/** A processor of the application's own stays, and its jobs are refused. */
	@Bean
	static BeanDefinitionRegistryPostProcessor distributedLockScheduling() {
		return (registry) -> Stream.of(registry.getBeanDefinitionNames())
			.filter((name) -> name.endsWith(PROCESSOR) && isSprings(registry.getBeanDefinition(name)))
			.forEach((name) -> replace(name, registry));
	}

	private static void replace(String name, BeanDefinitionRegistry registry) {
		RootBeanDefinition processor = new RootBeanDefinition(JobProcessor.class);
		processor.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
		processor.getPropertyValues().addPropertyValues(registry.getBeanDefinition(name).getPropertyValues());
		registry.removeBeanDefinition(name);
		registry.registerBeanDefinition(name, processor);
	}

	/** Whether it comes from {@code @EnableScheduling}, or from its twin in XML. */
	private static boolean isSprings(BeanDefinition processor) {
		return SchedulingConfiguration.class.getName().equals(processor.getFactoryBeanName())
				|| ScheduledAnnotationBeanPostProcessor.class.getName().equals(processor.getBeanClassName());
	}

	/**
	 * Other listeners may interrupt a run, which must count as cut short by the shutdown.
	 */
	@Bean
	ApplicationListener<ContextClosedEvent> distributedLockJobsClosing(Jobs jobs, ApplicationContext context) {
		return new StopsJobsFirst(jobs, context);
	}

	@Bean
	Jobs distributedLockJobs(LockEngine engine, LockExecutor store, LockPlanner planner, ThreadScope scope,
			LockRuntime runtime) {
		return new Jobs(store, planner, new Acquirer(engine, scope, runtime.callbacks, List.of()), engine.log());
	}

	private record StopsJobsFirst(Jobs jobs,
			ApplicationContext context) implements ApplicationListener<ContextClosedEvent>, Ordered {

		@Override
		public void onApplicationEvent(ContextClosedEvent event) {
			if (this.context.equals(event.getApplicationContext())) {
				this.jobs.stop();
			}
		}

		@Override
		public boolean supportsAsyncExecution() {
			return false;
		}

		@Override
		public int getOrder() {
			return HIGHEST_PRECEDENCE;
		}

	}

}
