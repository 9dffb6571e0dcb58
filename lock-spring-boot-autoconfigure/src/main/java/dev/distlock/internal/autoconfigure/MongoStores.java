package dev.distlock.internal.autoconfigure;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

import com.mongodb.client.MongoClient;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.spi.LockStore;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.PropertyAccessor;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Makes the store on the client and the database that the application's own data has.
 * Only this part of the wiring needs the driver. It reads other beans by reflection,
 * since Spring Data is optional, and Boot 3.5 and 4 share no type for their settings.
 */
record MongoStores(ConfigurableListableBeanFactory beans) {

	private static final String FACTORY = "org.springframework.data.mongodb.MongoDatabaseFactory";

	private static final List<String> BOOT_PACKAGES = List.of("org.springframework.boot.autoconfigure.mongo.",
			"org.springframework.boot.mongodb.autoconfigure.");

	private static final String OWN_BEAN = "declare a MongoLockStore bean in place of that setting";

	LockStore create(Duration commandTimeout) {
		refuseOwnReactiveClient();
		Object factory = beanOf(FACTORY);
		// Its fields are read because a subclass may pick a database by the thread's
		// tenant.
		Object client = (factory != null) ? fieldOf(factory, "mongoClient") : beanOf(MongoClient.class.getName());
		Object database = (factory != null) ? fieldOf(factory, "databaseName") : databaseOfBoot();
		if (!(client instanceof MongoClient mongo) || !(database instanceof String name)) {
			throw new IllegalArgumentException("distributed-lock.store=mongodb cannot find the application's "
					+ ((client instanceof MongoClient) ? "database" : "MongoClient")
					+ ". Let spring-boot-starter-data-mongodb configure it, or " + OWN_BEAN);
		}
		// The driver gives up first, so that an error tells its reason.
		return new MongoLockStore(mongo, name, commandTimeout.multipliedBy(9).dividedBy(10));
	}

	/**
	 * Boot adds a blocking client, but knows nothing of an address that is set in code.
	 */
	private void refuseOwnReactiveClient() {
		if (declaresOneOf("com.mongodb.reactivestreams.client.MongoClient",
				"org.springframework.data.mongodb.ReactiveMongoDatabaseFactory")
				&& !declaresOneOf(MongoClient.class.getName(), FACTORY)) {
			throw new IllegalArgumentException(
					"distributed-lock.store=mongodb needs a blocking client, and the one from "
							+ "Spring Boot may not lead to the server of the application's own reactive one. "
							+ "Create a blocking MongoClient for that server, and " + OWN_BEAN);
		}
	}

	/** Whether there is a bean of one of these types that is not Boot's. */
	private boolean declaresOneOf(String... types) {
		return Stream.of(types)
			.flatMap(this::classIfPresent)
			.flatMap((type) -> Stream.of(this.beans.getBeanNamesForType(type, true, false)))
			.map((name) -> this.beans.containsBeanDefinition(name)
					? this.beans.getBeanDefinition(name).getFactoryBeanName() : null)
			.anyMatch((declarer) -> declarer == null || !declarer.startsWith("org.springframework.boot."));
	}

	private @Nullable Object databaseOfBoot() {
		Object setting = propertyOfBoot("MongoProperties", "database");
		return (setting != null) ? setting : propertyOfBoot("MongoConnectionDetails", "connectionString.database");
	}

	private @Nullable Object propertyOfBoot(String type, String property) {
		return BOOT_PACKAGES.stream()
			.map((boot) -> beanOf(boot + type))
			.filter(Objects::nonNull)
			.findFirst()
			.map((bean) -> PropertyAccessorFactory.forBeanPropertyAccess(bean).getPropertyValue(property))
			.orElse(null);
	}

	private static @Nullable Object fieldOf(Object bean, String name) {
		PropertyAccessor fields = PropertyAccessorFactory.forDirectFieldAccess(bean);
		return fields.isReadableProperty(name) ? fields.getPropertyValue(name) : null;
	}

	private @Nullable Object beanOf(String type) {
		return classIfPresent(type).findFirst()
			.map((found) -> this.beans.getBeanProvider(found).getIfAvailable())
			.orElse(null);
	}

	private Stream<Class<?>> classIfPresent(String name) {
		ClassLoader loader = this.beans.getBeanClassLoader();
		return ClassUtils.isPresent(name, loader) ? Stream.of(ClassUtils.resolveClassName(name, loader))
				: Stream.empty();
	}

}
