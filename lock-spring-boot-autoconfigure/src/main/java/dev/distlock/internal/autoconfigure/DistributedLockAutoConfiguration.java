package dev.distlock.internal.autoconfigure;

import dev.distlock.LeaderElection;
import dev.distlock.LockAdmin;
import dev.distlock.LockKeyResolver;
import dev.distlock.LockTemplate;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.internal.engine.EngineSettings;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.leader.DefaultLeaderElection;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.Callbacks;
import dev.distlock.internal.lease.ScopedWork;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.observability.DefaultLockAdmin;
import dev.distlock.internal.observability.fleet.Reporter;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Prefixes;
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
@Import({ StoreConfiguration.class, LeaseConfiguration.class, GuardConfiguration.class, AdviceConfiguration.class,
		ObservabilityConfiguration.class, AdapterConfiguration.class })
public class DistributedLockAutoConfiguration {

	@Bean
	static EagerBeans distributedLockEagerBeans(ConfigurableListableBeanFactory beans) {
		return new EagerBeans(beans);
	}

	@Bean
	LockEngine distributedLockEngine(LockExecutor executor, DistributedLockProperties properties,
			Environment environment) {
		String name = properties.instanceName();
		return new LockEngine(executor, Timer.system(),
				new EngineSettings((name != null) ? name : InstanceNames.byDefault(environment),
						properties.commandTimeout(), properties.localHandoff()));
	}

	@Bean
	EngineLifecycle distributedLockLifecycle(LockEngine engine, ApplicationContext context) {
		return new EngineLifecycle(engine, context);
	}

	@Bean
	StoreLifecycle distributedLockStoreLifecycle(LockEngine engine, LockPlanner planner,
			ObjectProvider<GuardHook> guard, Reporter reporter) {
		return new StoreLifecycle(engine, planner, guard, reporter);
	}

	@Bean
	LockPlanner distributedLockPlanner(DistributedLockProperties properties, ObjectProvider<LockKeyResolver> resolver,
			LockExecutor store, Prefixes prefixes) {
		return new LockPlanner(properties.defaults(), properties.named(),
				resolver.getIfAvailable(() -> LockKeyResolver.DEFAULT), store.capabilities(), prefixes);
	}

	@Bean
	BlockingLocks distributedBlockingLocks(Acquirer acquirer, ThreadScope scope, ScopedWork scoped) {
		return new BlockingLocks(acquirer, scope, scoped);
	}

	@Bean
	FutureLocks distributedFutureLocks(Acquirer acquirer, BlockingLocks blocking, ScopedWork scoped,
			Callbacks callbacks) {
		return new FutureLocks(acquirer, blocking, scoped, callbacks);
	}

	@Bean
	@BacksOff(LockTemplate.class)
	LockTemplate distributedLockTemplate(LockPlanner planner, BlockingLocks blocking, FutureLocks futures) {
		return new DefaultLockTemplate(planner, blocking, futures);
	}

	@Bean
	@BacksOff(LeaderElection.class)
	DefaultLeaderElection distributedLeaderElection(LockPlanner planner, Acquirer acquirer) {
		return new DefaultLeaderElection(planner, acquirer);
	}

	@Bean
	@BacksOff(LockAdmin.class)
	LockAdmin distributedLockAdmin(LockEngine engine, LockExecutor executor, Reporter reporter) {
		return new DefaultLockAdmin(engine, executor, reporter);
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "reactor.core.publisher.Flux")
	static class ReactorConfiguration {

		@Bean
		ReactorLocks distributedReactorLocks(Acquirer acquirer, ScopedWork scoped, Callbacks callbacks) {
			return new ReactorLocks(acquirer, scoped, callbacks);
		}

		@Bean
		@BacksOff(ReactiveLockTemplate.class)
		ReactiveLockTemplate reactiveDistributedLockTemplate(LockPlanner planner, ReactorLocks locks) {
			return new DefaultReactiveLockTemplate(planner, locks);
		}

	}

}
