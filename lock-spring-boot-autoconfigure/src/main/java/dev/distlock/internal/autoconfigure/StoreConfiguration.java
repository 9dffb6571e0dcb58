package dev.distlock.internal.autoconfigure;

import java.util.stream.StreamSupport;

import javax.sql.DataSource;

import dev.distlock.GuardedDataSource;
import dev.distlock.LockDataSource;
import dev.distlock.LockRedis;
import dev.distlock.internal.aop.StartupCheck;
import dev.distlock.internal.autoconfigure.DistributedLockProperties.Store;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.jdbc.JdbcStore;
import dev.distlock.internal.store.memory.LocalStore;
import dev.distlock.internal.store.record.CustomStore;
import dev.distlock.internal.store.redlock.RedlockExecutor;
import dev.distlock.internal.support.Misconfiguration;
import dev.distlock.spi.LockStore;

import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Chooses where locks are kept. */
@Configuration(proxyBeanMethods = false)
class StoreConfiguration {

	static final String MONGO_STORE = "dev.distlock.mongodb.MongoLockStore";

	/** Runs before any bean is created, whose own failure would be less clear. */
	@Bean
	static BeanFactoryPostProcessor distributedLockSettingsCheck(Environment environment) {
		return (beans) -> {
			refuseEnabledSetting(environment);
			if (!hasLockStore(beans)) {
				new CacheProviderCheck(environment).check(beans);
			}
		};
	}

	/**
	 * Boot would only say that the setting is unknown. Like Boot's check, this one
	 * ignores environment variables and system properties.
	 */
	private static void refuseEnabledSetting(Environment environment) {
		Binder settings = new Binder(
				StreamSupport.stream(ConfigurationPropertySources.get(environment).spliterator(), false)
					.filter(new UnboundElementsSourceFilter()::apply)
					.toList());
		if (settings.bind("distributed-lock.enabled", String.class).isBound()) {
			throw new Misconfiguration(
					"There is no setting distributed-lock.enabled, since a locked method never runs without its lock. Remove it, and to run with no Redis set distributed-lock.store=memory",
					null);
		}
	}

	/** Tells an in-memory store to refuse what the configured store would refuse. */
	@Bean
	Capabilities distributedLockStoreCapabilities(DistributedLockProperties properties, ListableBeanFactory beans) {
		if (hasLockStore(beans)) {
			return CustomStore.CAPABILITIES;
		}
		return switch (properties.store()) {
			case REDIS, MEMORY ->
				properties.redlock().nodes().isEmpty() ? Capabilities.all("Redis") : RedlockExecutor.CAPABILITIES;
			case JDBC -> JdbcStore.CAPABILITIES;
			case MONGODB -> CustomStore.CAPABILITIES;
		};
	}

	private static boolean hasLockStore(ListableBeanFactory beans) {
		return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, LockStore.class, true, false).length > 0;
	}

	/**
	 * Asking for this bean makes Flyway, Liquibase or schema.sql run first. It is not
	 * lazy: Spring can deadlock if one request creates it while another looks a bean up.
	 */
	@Bean
	@DependsOnDatabaseInitialization
	DataSources distributedLockDataSources(@LockDataSource ObjectProvider<DataSource> locks,
			@GuardedDataSource ObjectProvider<DataSource> guarded, ObjectProvider<DataSource> general) {
		return new DataSources(locks, guarded, general);
	}

	/** {@code store: memory} wins over a bean, so that a local run needs no server. */
	@Bean
	@ConditionalOnMissingBean
	LockExecutor distributedLockExecutor(DistributedLockProperties properties, ObjectProvider<RedisStores> redis,
			ObjectProvider<DataSources> sources, StartupCheck check, Capabilities real,
			ConfigurableApplicationContext context) {
		Environment environment = context.getEnvironment();
		try {
			if (properties.store() != Store.MEMORY && hasLockStore(context)) {
				Assert.isTrue(!Binder.get(environment).bind("distributed-lock.store", Store.class).isBound(),
						"distributed-lock.store names one store, and a LockStore bean is another. Remove one of them");
				return custom(properties, "A LockStore bean", context.getBean(LockStore.class));
			}
			return switch (properties.store()) {
				case REDIS -> redis.getIfAvailable(() -> {
					throw new IllegalArgumentException(
							"Locks are kept in Redis by default, but Spring Data Redis is absent. "
									+ "Set distributed-lock.store to jdbc or mongodb, or depend on lock-spring-boot-starter");
				}).create(properties, check);
				case JDBC -> jdbc(properties, sources.getObject(), environment);
				case MONGODB -> custom(properties, "distributed-lock.store=mongodb", mongo(properties, context));
				case MEMORY -> new LocalStore(real.unsupported());
			};
		}
		catch (IllegalArgumentException ex) {
			throw new Misconfiguration(String.valueOf(ex.getMessage()), ex);
		}
	}

	private static LockExecutor custom(DistributedLockProperties properties, String choice, LockStore store) {
		refuseRedisSettings(properties, choice);
		return new CustomStore(store, properties.prefixes(), properties.commandTimeout());
	}

	private static LockStore mongo(DistributedLockProperties properties, ConfigurableApplicationContext context) {
		Assert.isTrue(ClassUtils.isPresent(MONGO_STORE, context.getClassLoader()),
				"distributed-lock.store=mongodb needs a further dependency. Add dev.distlock:lock-spring-boot-starter-mongodb");
		return new MongoStores(context.getBeanFactory()).create(properties.commandTimeout());
	}

	private static void refuseRedisSettings(DistributedLockProperties properties, String choice) {
		Assert.isTrue(properties.redlock().nodes().isEmpty() && properties.replicas().count() <= 0,
				choice + " cannot honour redlock.nodes or replicas.acks, which are for Redis. Remove them");
	}

	private static LockExecutor jdbc(DistributedLockProperties properties, DataSources sources,
			Environment environment) {
		refuseRedisSettings(properties, "distributed-lock.store=jdbc");
		DataSource source = sources.ofStore();
		Assert.isTrue(
				sources.locks().getIfUnique() != null || Binder.get(environment)
					.bind("spring.datasource.hikari.maximum-pool-size", Integer.class)
					.orElseGet(() -> 0) != 1,
				"distributed-lock.store=jdbc keeps one connection, which leaves a pool of 1 with none. "
						+ "Raise spring.datasource.hikari.maximum-pool-size, or mark a pool of its own with @LockDataSource");
		return new JdbcStore(source, properties.jdbc().schemaOf(Schema.Part.STORE), properties.prefixes(),
				properties.commandTimeout());
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
	static class RedisConfiguration {

		@Bean
		RedisStores distributedLockRedisStores(@LockRedis ObjectProvider<RedisConnectionFactory> dedicated,
				ObjectProvider<RedisConnectionFactory> general) {
			return new RedisStores(dedicated, general);
		}

	}

}
