package dev.distlock.internal.autoconfigure;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

import com.mongodb.client.MongoClient;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.spi.LockStore;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.scope.ScopedObject;
import org.springframework.beans.PropertyAccessor;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Makes the store on the client and the database that the application's own data has.
 * Only this part of the wiring needs the driver. It reads other beans by reflection,
 * since Spring Data is optional, and Boot 3.5 and 4 share no type for their settings.
 */
record MongoStores(ConfigurableListableBeanFactory beans) {

	private static final String DATA = "org.springframework.data.mongodb.";

	private static final String FACTORY = "mongoDatabaseFactory";

	private static final List<String> BOOT_PACKAGES = List.of("org.springframework.boot.autoconfigure.mongo.",
			"org.springframework.boot.mongodb.autoconfigure.");

	LockStore create(Duration commandTimeout) {
		Place data = placeOf("", MongoClient.class.getName(), "mongoClient");
		if (!(data.client() instanceof MongoClient client) || !(data.database() instanceof String database)) {
			throw refusal("cannot find the application's MongoClient and database. "
					+ "Let spring-boot-starter-data-mongodb configure them", null);
		}
		// An address that is set in code reaches only one of the two clients.
		Place reactive = placeOf("Reactive", "com.mongodb.reactivestreams.client.MongoClient", "mongo");
		if (reactive.client() != null && !reactive.address().equals(data.address())) {
			throw refusal("uses the blocking client, which leads to " + data.address()
					+ ", but the reactive one leads to " + reactive.address() + ". Give both the same address", null);
		}
		// The driver gives up first, so that an error tells its reason.
		return new MongoLockStore(client, database, commandTimeout.multipliedBy(9).dividedBy(10));
	}

	/**
	 * A factory's fields are read because it may pick a database by the thread's tenant.
	 */
	private Place placeOf(String kind, String clientType, String clientField) {
		Object factory = factoryOf(kind);
		return (factory != null) ? new Place(fieldOf(factory, clientField), fieldOf(factory, "databaseName"))
				: new Place(beanOf(clientType), databaseOfBoot());
	}

	/**
	 * Finds the template by name, as Spring Data's repositories do. A search by class
	 * would depend on which beans happen to have been created.
	 */
	private @Nullable Object factoryOf(String kind) {
		String name = StringUtils.uncapitalize(kind + "MongoTemplate");
		if (!this.beans.containsBean(name)) {
			List<String> others = classOf(DATA + "core." + kind + "MongoOperations")
				.map((type) -> List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(this.beans, type)))
				.orElse(List.of());
			if (!others.isEmpty()) {
				throw refusal("cannot tell whether to follow " + others + ". Name the main one '" + name + "'", null);
			}
			return beanOf(DATA + kind + "MongoDatabaseFactory");
		}
		Object template = this.beans.isSingleton(name) ? this.beans.getBean(name) : null;
		if (template == null || template instanceof ScopedObject
				|| !PropertyAccessorFactory.forBeanPropertyAccess(template).isReadableProperty(FACTORY)) {
			throw refusal("cannot tell which database the bean '" + name
					+ "' leads to. Make it a singleton of the class " + kind + "MongoTemplate", null);
		}
		return propertyOf(template, FACTORY);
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
			.map((bean) -> propertyOf(bean, property))
			.orElse(null);
	}

	private static @Nullable Object fieldOf(Object bean, String name) {
		PropertyAccessor fields = PropertyAccessorFactory.forDirectFieldAccess(bean);
		return fields.isReadableProperty(name) ? fields.getPropertyValue(name) : null;
	}

	private static @Nullable Object propertyOf(Object bean, String path) {
		return PropertyAccessorFactory.forBeanPropertyAccess(bean).getPropertyValue(path);
	}

	private @Nullable Object beanOf(String type) {
		try {
			return classOf(type).map((present) -> this.beans.getBeanProvider(present).getIfAvailable()).orElse(null);
		}
		catch (NoUniqueBeanDefinitionException ex) {
			throw refusal("cannot choose among the beans " + ex.getBeanNamesFound() + ". Mark one @Primary", ex);
		}
	}

	private Optional<Class<?>> classOf(String type) {
		ClassLoader loader = this.beans.getBeanClassLoader();
		return ClassUtils.isPresent(type, loader) ? Optional.of(ClassUtils.resolveClassName(type, loader))
				: Optional.empty();
	}

	private static IllegalArgumentException refusal(String causeAndFix, @Nullable Throwable cause) {
		return new IllegalArgumentException("distributed-lock.store=mongodb " + causeAndFix
				+ ", or declare a MongoLockStore bean in place of that setting", cause);
	}

	/** A blocking or a reactive client, and the name of a database. */
	private record Place(@Nullable Object client, @Nullable Object database) {

		String address() {
			Object cluster = Objects.requireNonNull(this.client);
			Object srvHost = propertyOf(cluster, "clusterDescription.clusterSettings.srvHost");
			Object hosts = (srvHost != null) ? srvHost
					: propertyOf(cluster, "clusterDescription.clusterSettings.hosts");
			return hosts + "/" + this.database;
		}

	}

}
