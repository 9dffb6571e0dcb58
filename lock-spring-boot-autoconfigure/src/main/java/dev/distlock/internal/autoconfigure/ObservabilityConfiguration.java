package dev.distlock.internal.autoconfigure;

import dev.distlock.LockAdmin;
import dev.distlock.LockListener;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.observability.JobMeters;
import dev.distlock.internal.observability.ListenerFeed;
import dev.distlock.internal.observability.LockMeters;
import dev.distlock.internal.observability.LockTraces;
import dev.distlock.internal.observability.LocksEndpoint;
import dev.distlock.internal.observability.LocksHealth;
import dev.distlock.internal.store.Inspector;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Adds each way of watching locks that the application has the library for. */
@Configuration(proxyBeanMethods = false)
class ObservabilityConfiguration {

	private static final String HEALTH_ENABLED = "${management.health.locks.enabled:${management.health.defaults.enabled:true}}";

	/** These beans are looked up late, since their own configuration may take locks. */
	@Bean
	SmartInitializingSingleton distributedLockObservers(LockRuntime runtime, LockEngine engine,
			ObjectProvider<ObservationRegistry> registry, ObjectProvider<LockListener> listeners) {
		return () -> {
			registry.ifUnique((found) -> runtime.acquirer.observe(new LockTraces(found)));
			listeners.forEach((listener) -> runtime.acquirer.observe(new ListenerFeed(listener, engine.log())));
		};
	}

	@Bean
	@ConditionalOnClass(name = LocksHealth.BOOT_4)
	@ConditionalOnExpression(HEALTH_ENABLED)
	@ConditionalOnMissingBean(name = { "locksHealthContributor", "locksHealthIndicator" },
			search = SearchStrategy.CURRENT)
	LocksHealth locksHealthContributor(ObjectProvider<Inspector> store) {
		return new LocksHealth(LocksHealth.BOOT_4, store);
	}

	@Bean
	@ConditionalOnClass(name = LocksHealth.BOOT_3)
	@ConditionalOnExpression(HEALTH_ENABLED)
	@ConditionalOnMissingBean(name = { "locksHealthContributor", "locksHealthIndicator" },
			search = SearchStrategy.CURRENT)
	LocksHealth locksHealthIndicator(ObjectProvider<Inspector> store) {
		return new LocksHealth(LocksHealth.BOOT_3, store);
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
	static class MetersConfiguration {

		@Bean
		SmartInitializingSingleton distributedLockMeters(LockRuntime runtime, LockEngine engine, Jobs jobs,
				ObjectProvider<MeterRegistry> registry) {
			return () -> registry.ifUnique((found) -> {
				runtime.acquirer.observe(new LockMeters(found, engine));
				jobs.observe(new JobMeters(found, jobs)::add);
			});
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(
			name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
	static class EndpointConfiguration {

		@Bean
		@ConditionalOnAvailableEndpoint
		LocksEndpoint locksEndpoint(LockAdmin admin, DistributedLockProperties properties) {
			return new LocksEndpoint(admin, properties.prefixes());
		}

	}

}
