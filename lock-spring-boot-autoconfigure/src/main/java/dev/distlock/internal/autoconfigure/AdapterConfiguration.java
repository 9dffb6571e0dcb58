package dev.distlock.internal.autoconfigure;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

import dev.distlock.internal.adapter.IntegrationRegistry;
import dev.distlock.internal.adapter.ReactiveProblems;
import dev.distlock.internal.adapter.ServletProblems;
import dev.distlock.internal.adapter.ShedLockProvider;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.support.Misconfiguration;
import dev.distlock.internal.template.BlockingLocks;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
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

	@Bean
	Prefixes distributedLockPrefixes(DistributedLockProperties properties, ApplicationContext context) {
		Map<String, String> byMark = new HashMap<>();
		DistributedLockProperties.Adapters adapters = properties.adapters();
		if (adapters.shedlock().enabled()) {
			require(SHEDLOCK, "shedlock", "shedlock-spring", context);
			byMark.put(ShedLockProvider.MARK, adapters.shedlock().keyPrefix());
		}
		if (adapters.lockRegistry().enabled()) {
			require(INTEGRATION, "lock-registry", "spring-boot-starter-integration", context);
			byMark.put(IntegrationRegistry.MARK,
					Objects.requireNonNullElse(adapters.lockRegistry().keyPrefix(), properties.keyPrefix()));
		}
		byMark.values().removeIf(properties.keyPrefix()::equals);
		return new Prefixes(properties.keyPrefix(), byMark);
	}

	private static void require(String type, String adapter, String library, ApplicationContext context) {
		if (!ClassUtils.isPresent(type, context.getClassLoader())) {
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
		ShedLockProvider distributedLockProvider(LockPlanner planner, BlockingLocks locks, Prefixes prefixes,
				LockEngine engine) {
			return new ShedLockProvider(planner, locks, prefixes, engine.timer());
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = INTEGRATION)
	@ConditionalOnMissingClass(TIMED_LOCK)
	@WhenOn("distributed-lock.adapters.lock-registry.enabled")
	static class RawRegistryConfiguration {

		@Bean
		@Fallback
		IntegrationRegistry distributedLockRegistry(LockPlanner planner, BlockingLocks locks, Prefixes prefixes) {
			return new IntegrationRegistry(planner, locks, prefixes);
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = TIMED_LOCK)
	@WhenOn("distributed-lock.adapters.lock-registry.enabled")
	static class RegistryConfiguration {

		@Bean
		@Fallback
		IntegrationRegistry.Typed distributedLockRegistry(LockPlanner planner, BlockingLocks locks, Prefixes prefixes) {
			return new IntegrationRegistry.Typed(new IntegrationRegistry(planner, locks, prefixes));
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
