package dev.distlock.internal.autoconfigure;

import dev.distlock.internal.adapter.IntegrationRegistry;
import dev.distlock.internal.adapter.ReactiveProblems;
import dev.distlock.internal.adapter.ServletProblems;
import dev.distlock.internal.adapter.ShedLockProvider;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.support.Misconfiguration;
import dev.distlock.internal.template.BlockingLocks;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.util.ClassUtils;

/**
 * Adds each adapter that is switched on. A provider or a registry is a fallback bean, so
 * that the application's own, which may wrap it, wins.
 */
@Configuration(proxyBeanMethods = false)
class AdapterConfiguration {

	static final String SHEDLOCK = "net.javacrumbs.shedlock.core.ExtensibleLockProvider";

	static final String INTEGRATION = "org.springframework.integration.support.locks.LockRegistry";

	/** It came in Spring Integration 7, with the registry's type parameter. */
	static final String TIMED_LOCK = "org.springframework.integration.support.locks.DistributedLock";

	/** The conditions below would pass over an adapter whose library is absent. */
	static void requireLibraries(DistributedLockProperties.Adapters adapters, @Nullable ClassLoader loader) {
		if (adapters.shedlock().enabled()) {
			require(SHEDLOCK, "shedlock", "shedlock-spring", loader);
		}
		if (adapters.lockRegistry().enabled()) {
			require(INTEGRATION, "lock-registry", "spring-boot-starter-integration", loader);
		}
	}

	private static void require(String type, String adapter, String library, @Nullable ClassLoader loader) {
		if (!ClassUtils.isPresent(type, loader)) {
			throw new Misconfiguration("distributed-lock.adapters." + adapter
					+ ".enabled is true, but its library is absent. Add " + library + ", or remove the setting", null);
		}
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = SHEDLOCK)
	@WhenOn("distributed-lock.adapters.shedlock.enabled")
	static class ShedLockConfiguration {

		@Bean
		@Fallback
		ShedLockProvider distributedLockProvider(LockPlanner planner, BlockingLocks locks,
				DistributedLockProperties properties, LockEngine engine) {
			return new ShedLockProvider(planner, locks, properties.prefixes(), engine.timer());
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = INTEGRATION)
	@ConditionalOnMissingClass(TIMED_LOCK)
	@WhenOn("distributed-lock.adapters.lock-registry.enabled")
	static class RawRegistryConfiguration {

		@Bean
		@Fallback
		IntegrationRegistry distributedLockRegistry(LockPlanner planner, BlockingLocks locks,
				DistributedLockProperties properties) {
			return new IntegrationRegistry(planner, locks, properties.prefixes());
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = TIMED_LOCK)
	@WhenOn("distributed-lock.adapters.lock-registry.enabled")
	static class RegistryConfiguration {

		@Bean
		@Fallback
		IntegrationRegistry.Typed distributedLockRegistry(LockPlanner planner, BlockingLocks locks,
				DistributedLockProperties properties) {
			return new IntegrationRegistry.Typed(new IntegrationRegistry(planner, locks, properties.prefixes()));
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "org.springframework.web.servlet.HandlerExceptionResolver")
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
	@WhenOn(value = "distributed-lock.web.problem-details", byDefault = true)
	static class ServletConfiguration {

		@Bean
		ServletProblems distributedLockProblems(LockEngine engine) {
			return new ServletProblems(engine.log());
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
	@WhenOn(value = "distributed-lock.web.problem-details", byDefault = true)
	static class WebFluxConfiguration {

		/**
		 * Spring Boot has not registered its handler yet, so one that exists is the
		 * application's.
		 */
		@Bean
		@ConditionalOnMissingBean(type = { "org.springframework.boot.web.reactive.error.ErrorWebExceptionHandler",
				"org.springframework.boot.webflux.error.ErrorWebExceptionHandler" })
		ReactiveProblems distributedLockReactiveProblems(LockEngine engine) {
			return new ReactiveProblems(engine.log());
		}

	}

}
