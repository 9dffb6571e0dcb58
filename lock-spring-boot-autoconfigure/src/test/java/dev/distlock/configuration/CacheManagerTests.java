package dev.distlock.configuration;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.time.Duration;
import java.util.stream.Stream;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.distlock.internal.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.support.RedisTestBase;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.core.ResolvableType;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;
import org.springframework.util.ClassUtils;

import static org.assertj.core.api.Assertions.assertThat;

/** The starter brings Spring Data Redis, which Spring Boot prefers to Caffeine. */
@SpringJUnitConfig(CacheManagerTests.Empty.class)
class CacheManagerTests extends RedisTestBase {

	private static final String SPEC = "spring.cache.caffeine.spec=expireAfterWrite=1m";

	private ApplicationContextRunner starter;

	private ApplicationContextRunner caching;

	@BeforeEach
	void addTheStarter(@Value("${spring.data.redis.port}") int port) {
		// A JCache provider would come before both.
		this.starter = new ApplicationContextRunner().withClassLoader(new FilteredClassLoader("javax.cache"))
			.withPropertyValues("spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + port)
			.withConfiguration(AutoConfigurations.of(cacheType("CacheAutoConfiguration"),
					bootType("autoconfigure.data.redis.RedisAutoConfiguration",
							"data.redis.autoconfigure.DataRedisAutoConfiguration"),
					DistributedLockAutoConfiguration.class));
		this.caching = this.starter.withUserConfiguration(Caching.class);
	}

	@Test
	void caffeineWithASpecIsRefused() {
		assertRefused(this.caching.withPropertyValues(SPEC));
	}

	@Test
	void caffeineWithABeanIsRefused() {
		assertRefused(this.caching.withBean(Caffeine.class,
				() -> Caffeine.newBuilder().expireAfterWrite(Duration.ofMinutes(1))));
	}

	@Test
	void caffeineOnItsDefaultsIsRefusedWithLocksInMemoryToo() {
		assertRefused(this.caching.withPropertyValues("distributed-lock.store=memory"));
	}

	@Test
	void cacheTypeKeepsCaffeine() {
		assertCachesIn(CaffeineCacheManager.class, this.caching.withPropertyValues(SPEC, "spring.cache.type=caffeine"));
	}

	@ParameterizedTest
	@ValueSource(strings = { "spring.cache.type=redis", "spring.cache.redis.time-to-live=1m" })
	void settingChoosesRedis(String setting) {
		assertCachesIn(RedisCacheManager.class, this.caching.withPropertyValues(SPEC, setting));
	}

	@Test
	void beanThatConfiguresTheRedisCacheChoosesIt() {
		assertCachesIn(RedisCacheManager.class,
				this.caching.withBean(RedisCacheConfiguration.class, RedisCacheConfiguration::defaultCacheConfig));
		assertCachesIn(RedisCacheManager.class,
				customized(ResolvableType.forClass(cacheType("RedisCacheManagerBuilderCustomizer"))));
		assertCachesIn(RedisCacheManager.class, customizerOf(RedisCacheManager.class));
		assertRefused(customizerOf(CaffeineCacheManager.class));
	}

	@Test
	void redisAsTheOnlyProviderNeedsNoSetting() {
		assertCachesIn(RedisCacheManager.class,
				this.caching.withClassLoader(new FilteredClassLoader("javax.cache", "com.github.benmanes")));
	}

	@Test
	void redisThatTheLocksDoNotNeedIsTheApplicationsOwnChoice() {
		assertCachesIn(RedisCacheManager.class,
				this.caching.withPropertyValues("distributed-lock.store=jdbc")
					.withBean(EmbeddedDatabase.class,
							() -> new EmbeddedDatabaseBuilder().setType(EmbeddedDatabaseType.H2)
								.generateUniqueName(true)
								.build(),
							(bean) -> bean.setDestroyMethodName("shutdown")));
	}

	@Test
	void ownCacheManagerStays() {
		assertCachesIn(ConcurrentMapCacheManager.class,
				this.caching.withPropertyValues(SPEC).withBean(CacheManager.class, ConcurrentMapCacheManager::new));
	}

	@Test
	void applicationWithNoCachingStarts() {
		this.starter.withPropertyValues(SPEC)
			.run((context) -> assertThat(context).hasNotFailed().doesNotHaveBean(CacheManager.class));
	}

	private ApplicationContextRunner customizerOf(Class<?> manager) {
		return customized(ResolvableType.forClassWithGenerics(cacheType("CacheManagerCustomizer"), manager));
	}

	/** Adds a bean of that interface, which does nothing. */
	private ApplicationContextRunner customized(ResolvableType type) {
		RootBeanDefinition bean = new RootBeanDefinition();
		bean.setTargetType(type);
		bean.setInstanceSupplier(() -> MethodHandleProxies.asInterfaceInstance(type.toClass(),
				MethodHandles.empty(MethodType.methodType(void.class, Object.class))));
		return this.caching.withInitializer(
				(context) -> ((BeanDefinitionRegistry) context).registerBeanDefinition("customizer", bean));
	}

	private static void assertRefused(ApplicationContextRunner application) {
		application.run((context) -> assertThat(context).getFailure()
			.hasMessageContainingAll("Set spring.cache.type=caffeine", "spring.cache.type=redis"));
	}

	private static void assertCachesIn(Class<?> manager, ApplicationContextRunner application) {
		application.run((context) -> assertThat(context).getBean(CacheManager.class).isInstanceOf(manager));
	}

	private static Class<?> cacheType(String name) {
		return bootType("autoconfigure.cache." + name, "cache.autoconfigure." + name);
	}

	private static Class<?> bootType(String inBoot3, String inBoot4) {
		return Stream.of(inBoot3, inBoot4)
			.map("org.springframework.boot."::concat)
			.filter((name) -> ClassUtils.isPresent(name, null))
			.map((name) -> ClassUtils.resolveClassName(name, null))
			.findFirst()
			.orElseThrow();
	}

	@EnableCaching
	static class Caching {

	}

	/** This test's own context only tells it where Redis is. */
	static class Empty {

	}

}
