package dev.distlock.internal.autoconfigure;

import dev.distlock.LockAdmin;
import dev.distlock.LockListener;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.observability.ListenerFeed;
import dev.distlock.internal.observability.LockMeters;
import dev.distlock.internal.observability.LockTraces;
import dev.distlock.internal.observability.LocksEndpoint;
import dev.distlock.internal.observability.LocksHealth;
import dev.distlock.internal.observability.fleet.Reporter;
import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.store.Prefixes;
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

	@Bean
	Reporter distributedLockReporter(LockEngine engine, Inspector store, DistributedLockProperties properties) {
		return new Reporter(engine, properties.fleetReports() ? store.reports() : null);
	}

	/** Registries are looked up late, since their own configuration may take locks. */
	@Bean
	SmartInitializingSingleton distributedLockTraces(Acquirer acquirer, ObjectProvider<ObservationRegistry> registry) {
		return () -> registry.ifUnique((found) -> acquirer.observe(new LockTraces(found)));
	}

	@Bean
	SmartInitializingSingleton distributedLockListeners(Acquirer acquirer, LockEngine engine,
			ObjectProvider<LockListener> listeners) {
		return () -> listeners.forEach((listener) -> acquirer.observe(new ListenerFeed(listener, engine.log())));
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
		SmartInitializingSingleton distributedLockMeters(Acquirer acquirer, LockEngine engine,
				ObjectProvider<MeterRegistry> registry) {
			return () -> registry.ifUnique((found) -> acquirer.observe(new LockMeters(found, engine)));
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(
			name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
	static class EndpointConfiguration {

		@Bean
		@ConditionalOnAvailableEndpoint
		LocksEndpoint locksEndpoint(LockAdmin admin, Prefixes prefixes) {
			return new LocksEndpoint(admin, prefixes);
		}

	}

}
