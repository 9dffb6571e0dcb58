package dev.distlock.internal.autoconfigure;

import java.util.List;
import java.util.stream.Stream;

import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.util.ClassUtils;

/**
 * The starter brings Spring Data Redis, which Spring Boot prefers to some other cache
 * providers. This stops an application whose cache would move to Redis for that reason
 * alone, and so lose its expiry and size limits.
 */
final class CacheProviderCheck {

	/** Where Spring Boot 3 and 4 keep their cache configuration. */
	private static final List<String> BOOT_PACKAGES = List.of("org.springframework.boot.autoconfigure.cache.",
			"org.springframework.boot.cache.autoconfigure.");

	/** The libraries that Spring Boot tries after Redis, in its order. */
	private static final List<Provider> AFTER_REDIS = List.of(
			new Provider("cache2k", "org.cache2k.Cache2kBuilder", "org.cache2k.extra.spring.SpringCache2kCacheManager"),
			new Provider("caffeine", "com.github.benmanes.caffeine.cache.Caffeine",
					"org.springframework.cache.caffeine.CaffeineCacheManager"));

	private final Binder settings;

	CacheProviderCheck(Environment environment) {
		this.settings = Binder.get(environment);
	}

	void check(ConfigurableListableBeanFactory beans) {
		for (String boot : BOOT_PACKAGES) {
			if (beans.containsBeanDefinition(boot + "RedisCacheConfiguration") && !settingsChooseRedis()
					&& !beansConfigureRedisCache(beans, boot)) {
				AFTER_REDIS.stream()
					.filter((provider) -> provider.isPresent(beans.getBeanClassLoader()))
					.findFirst()
					.ifPresent(CacheProviderCheck::refuse);
			}
		}
	}

	/**
	 * With the JDBC or MongoDB store, Spring Data Redis is there by the application's
	 * choice.
	 */
	private boolean settingsChooseRedis() {
		return this.settings.bind("spring.cache.type", String.class).isBound()
				|| this.settings.bind("spring.cache.redis", Bindable.mapOf(String.class, Object.class)).isBound()
				|| this.settings.bind("distributed-lock.store", String.class)
					.orElse("")
					.matches("(?i)\\s*(jdbc|mongodb)\\s*");
	}

	private static boolean beansConfigureRedisCache(ConfigurableListableBeanFactory beans, String boot) {
		ClassLoader loader = beans.getBeanClassLoader();
		Class<?> builderCustomizer = ClassUtils.resolveClassName(boot + "RedisCacheManagerBuilderCustomizer", loader);
		Class<?> customizer = ClassUtils.resolveClassName(boot + "CacheManagerCustomizer", loader);
		return Stream
			.of(ResolvableType.forClass(RedisCacheConfiguration.class), ResolvableType.forClass(builderCustomizer),
					ResolvableType.forClassWithGenerics(customizer, RedisCacheManager.class))
			.anyMatch((type) -> beans.getBeanNamesForType(type, true, false).length > 0);
	}

	private static void refuse(Provider provider) {
		throw new Misconfiguration(
				"The lock starter brings Spring Data Redis, so Spring Boot would keep the application's cache in Redis, and ignore "
						+ provider.type() + " and its settings. Set spring.cache.type=" + provider.type()
						+ " to keep that cache, or spring.cache.type=redis to cache in Redis",
				null);
	}

	private record Provider(String type, String library, String cacheManager) {

		boolean isPresent(@Nullable ClassLoader loader) {
			return ClassUtils.isPresent(this.library, loader) && ClassUtils.isPresent(this.cacheManager, loader);
		}

	}

}
