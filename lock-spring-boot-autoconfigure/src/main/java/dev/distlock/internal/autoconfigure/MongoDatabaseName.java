package dev.distlock.internal.autoconfigure;

import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * A bean's property that may name the application's MongoDB database. It is read by
 * reflection, since Boot 3.5 and 4 share no type for it, and Spring Data is optional.
 */
record MongoDatabaseName(String type, String property) {

	private static final String BOOT_3 = "org.springframework.boot.autoconfigure.mongo.";

	private static final String BOOT_4 = "org.springframework.boot.mongodb.autoconfigure.";

	/** The first that has a value wins, as it does for the application's own data. */
	private static final List<MongoDatabaseName> ALL = List.of(
			new MongoDatabaseName("org.springframework.data.mongodb.MongoDatabaseFactory", "mongoDatabase.name"),
			new MongoDatabaseName(BOOT_3 + "MongoProperties", "database"),
			new MongoDatabaseName(BOOT_4 + "MongoProperties", "database"),
			new MongoDatabaseName(BOOT_3 + "MongoConnectionDetails", "connectionString.database"),
			new MongoDatabaseName(BOOT_4 + "MongoConnectionDetails", "connectionString.database"));

	static @Nullable String find(ApplicationContext context) {
		return ALL.stream().map((name) -> name.valueIn(context)).filter(Objects::nonNull).findFirst().orElse(null);
	}

	private @Nullable String valueIn(ApplicationContext context) {
		ClassLoader loader = context.getClassLoader();
		if (!ClassUtils.isPresent(this.type, loader)) {
			return null;
		}
		Object bean = context.getBeanProvider(ClassUtils.resolveClassName(this.type, loader)).getIfAvailable();
		return (bean != null)
				? (String) PropertyAccessorFactory.forBeanPropertyAccess(bean).getPropertyValue(this.property) : null;
	}

}
