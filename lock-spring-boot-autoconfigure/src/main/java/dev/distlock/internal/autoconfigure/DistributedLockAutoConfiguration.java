package dev.distlock.internal.autoconfigure;

import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

import dev.distlock.LockAdmin;
import dev.distlock.LockKeyResolver;
import dev.distlock.LockTemplate;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.jpa.JpaHook;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.support.Timer;
import dev.distlock.internal.template.Acquirer;
import dev.distlock.internal.template.Callbacks;
import dev.distlock.internal.template.DefaultLeaderElection;
import dev.distlock.internal.template.DefaultLockAdmin;
import dev.distlock.internal.template.DefaultLockTemplate;
import dev.distlock.internal.template.ReactorLocks;
import dev.distlock.internal.template.ThreadHook;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Wires the executor, the engine, the template and the advice. */
@AutoConfiguration(afterName = { "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
		"org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration" })
@EnableConfigurationProperties(DistributedLockProperties.class)
@Import({ StoreConfiguration.class, AdviceConfiguration.class, ObservabilityConfiguration.class })
public class DistributedLockAutoConfiguration {

	private static final String TASK_EXECUTOR = "distributedLockTaskExecutor";

	@Bean
	LockEngine distributedLockEngine(LockExecutor executor, DistributedLockProperties properties,
			Environment environment) {
		String name = properties.instanceName();
		return new LockEngine(executor, Timer.system(),
				new LockEngine.Settings((name != null) ? name : InstanceNames.byDefault(environment),
						properties.commandTimeout(), properties.localHandoff()));
	}

	@Bean
	EngineLifecycle distributedLockLifecycle(LockEngine engine, Acquirer acquirer, ApplicationContext context) {
		return new EngineLifecycle(engine, acquirer, context);
	}

	@Bean
	StoreLifecycle distributedLockStoreLifecycle(LockEngine engine) {
		return new StoreLifecycle(engine);
	}

	@Bean
	LockPlanner distributedLockPlanner(DistributedLockProperties properties, ObjectProvider<LockKeyResolver> resolver,
			LockExecutor store) {
		return new LockPlanner(properties.defaults(), properties.named(),
				resolver.getIfAvailable(() -> LockKeyResolver.DEFAULT), store.capabilities());
	}

	@Bean
	Acquirer distributedLockAcquirer(LockEngine engine, LockPlanner planner, TransactionGuard guard,
			ApplicationContext context) {
		Callbacks callbacks = new Callbacks(() -> Optional.of(TASK_EXECUTOR)
			.filter(context::containsBean)
			.map((name) -> context.getBean(name, Executor.class)));
		boolean jpa = Stream.of("org.springframework.orm.jpa.EntityManagerHolder", "jakarta.persistence.EntityManager")
			.allMatch((type) -> ClassUtils.isPresent(type, getClass().getClassLoader()));
		return new Acquirer(engine, planner, guard.scope(), callbacks, jpa ? JpaHook.create() : ThreadHook.NONE);
	}

	@Bean
	LockTemplate distributedLockTemplate(Acquirer acquirer) {
		return new DefaultLockTemplate(acquirer);
	}

	@Bean
	DefaultLeaderElection distributedLeaderElection(Acquirer acquirer) {
		return new DefaultLeaderElection(acquirer);
	}

	@Bean
	LockAdmin distributedLockAdmin(LockEngine engine, LockExecutor executor) {
		return new DefaultLockAdmin(engine, executor);
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "reactor.core.publisher.Flux")
	static class ReactorConfiguration {

		@Bean
		ReactiveLockTemplate reactiveDistributedLockTemplate(Acquirer acquirer) {
			return new ReactorLocks(acquirer);
		}

	}

}
