package dev.distlock.internal.autoconfigure;

import java.util.List;

import dev.distlock.LeaderElection;
import dev.distlock.LockAdmin;
import dev.distlock.LockKeyResolver;
import dev.distlock.LockTemplate;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.internal.engine.EngineSettings;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.leader.DefaultLeaderElection;
import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.observability.DefaultLockAdmin;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.support.Timer;
import dev.distlock.internal.template.BlockingLocks;
import dev.distlock.internal.template.DefaultLockTemplate;
import dev.distlock.internal.template.DefaultReactiveLockTemplate;
import dev.distlock.internal.template.FutureLocks;
import dev.distlock.internal.template.ReactorLocks;
import dev.distlock.internal.transaction.guard.GuardHook;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/** Wires the engine and the entry points, and imports the rest. */
@AutoConfiguration(
		afterName = { "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
				"org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration" },
		beforeName = { "org.springframework.boot.autoconfigure.web.reactive.error.ErrorWebFluxAutoConfiguration",
				"org.springframework.boot.webflux.autoconfigure.error.ErrorWebFluxAutoConfiguration" })
@EnableConfigurationProperties(DistributedLockProperties.class)
@Import({ StoreConfiguration.class, TransactionConfiguration.class, AdviceConfiguration.class, JobConfiguration.class,
		ObservabilityConfiguration.class, AdapterConfiguration.class })
public class DistributedLockAutoConfiguration {

	@Bean
	static EagerBeans distributedLockEagerBeans(ConfigurableListableBeanFactory beans) {
		return new EagerBeans(beans);
	}

	@Bean
	LockEngine distributedLockEngine(LockExecutor store, DistributedLockProperties properties,
			Environment environment) {
		String name = properties.instanceName();
		return new LockEngine(store, Timer.system(),
				new EngineSettings((name != null) ? name : InstanceNames.byDefault(environment),
						properties.commandTimeout(), properties.localHandoff()));
	}

	@Bean
	LockPlanner distributedLockPlanner(DistributedLockProperties properties, ObjectProvider<LockKeyResolver> resolver,
			LockExecutor store) {
		return new LockPlanner(properties.defaults(), properties.named(),
				resolver.getIfAvailable(() -> LockKeyResolver.DEFAULT), store.capabilities(), properties.prefixes());
	}

	@Bean
	LockRuntime distributedLockRuntime(LockEngine engine, LockExecutor store, DistributedLockProperties properties,
			ThreadScope scope, List<LeaseHook> hooks, ApplicationContext context) {
		AdapterConfiguration.requireLibraries(properties.adapters(), context.getClassLoader());
		return new LockRuntime(engine, properties.fleetReports() ? store.reports() : null, scope, hooks, context);
	}

	@Bean
	EngineLifecycle distributedLockLifecycle(LockEngine engine, ApplicationContext context) {
		return new EngineLifecycle(engine, context);
	}

	@Bean
	StoreLifecycle distributedLockStoreLifecycle(LockEngine engine, LockPlanner planner,
			ObjectProvider<GuardHook> guard, LockRuntime runtime) {
		return new StoreLifecycle(engine, planner, guard, runtime.reporter);
	}

	/** The annotation's advice looks this bean and the next one up by type. */
	@Bean
	BlockingLocks distributedBlockingLocks(LockRuntime runtime) {
		return runtime.blocking;
	}

	@Bean
	FutureLocks distributedFutureLocks(LockRuntime runtime) {
		return runtime.futures;
	}

	@Bean
	@BacksOff(LockTemplate.class)
	LockTemplate distributedLockTemplate(LockPlanner planner, LockRuntime runtime) {
		return new DefaultLockTemplate(planner, runtime.blocking, runtime.futures);
	}

	@Bean
	@BacksOff(LeaderElection.class)
	DefaultLeaderElection distributedLeaderElection(LockPlanner planner, LockRuntime runtime) {
		return new DefaultLeaderElection(planner, runtime.acquirer);
	}

	@Bean
	@BacksOff(LockAdmin.class)
	LockAdmin distributedLockAdmin(LockEngine engine, LockExecutor store, LockRuntime runtime, Jobs jobs) {
		return new DefaultLockAdmin(engine, store, runtime.reporter, jobs);
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "reactor.core.publisher.Flux")
	static class ReactorConfiguration {

		@Bean
		ReactorLocks distributedReactorLocks(LockRuntime runtime) {
			return new ReactorLocks(runtime.acquirer, runtime.scopedWork, runtime.callbacks);
		}

		@Bean
		@BacksOff(ReactiveLockTemplate.class)
		ReactiveLockTemplate reactiveDistributedLockTemplate(LockPlanner planner, ReactorLocks locks) {
			return new DefaultReactiveLockTemplate(planner, locks);
		}

	}

}
