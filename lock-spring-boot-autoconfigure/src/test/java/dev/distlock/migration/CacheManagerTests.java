package dev.distlock.migration;

import dev.distlock.internal.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.support.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.data.redis.cache.RedisCacheManager;

import static org.assertj.core.api.Assertions.assertThat;

/** The starter brings Spring Data Redis, which Spring Boot prefers to Caffeine. */
class CacheManagerTests {

	@AutoClose
	private static final RedisServer REDIS = new RedisServer();

	// Redisson is a JCache provider, and would come before both.
	private final ApplicationContextRunner caffeineOnly = new ApplicationContextRunner()
		.withClassLoader(new FilteredClassLoader("javax.cache"))
		.withUserConfiguration(Caching.class)
		.withConfiguration(AutoConfigurations.of(CacheAutoConfiguration.class));

	private final ApplicationContextRunner withTheStarter = this.caffeineOnly
		.withPropertyValues(REDIS.settings().toArray(String[]::new))
		.withConfiguration(
				AutoConfigurations.of(DataRedisAutoConfiguration.class, DistributedLockAutoConfiguration.class));

	@Test
	void addingTheStarterMovesTheCacheFromCaffeineToRedis() {
		this.caffeineOnly
			.run((context) -> assertThat(context).getBean(CacheManager.class).isInstanceOf(CaffeineCacheManager.class));
		this.withTheStarter
			.run((context) -> assertThat(context).getBean(CacheManager.class).isInstanceOf(RedisCacheManager.class));
	}

	@Test
	void cacheTypeKeepsItOnCaffeine() {
		this.withTheStarter.withPropertyValues("spring.cache.type=caffeine")
			.run((context) -> assertThat(context).getBean(CacheManager.class).isInstanceOf(CaffeineCacheManager.class));
	}

	@EnableCaching
	static class Caching {

	}

}
