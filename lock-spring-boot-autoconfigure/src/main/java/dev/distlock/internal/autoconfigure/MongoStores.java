package dev.distlock.internal.autoconfigure;

import java.time.Duration;

import com.mongodb.client.MongoClient;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.spi.LockStore;

import org.springframework.context.ApplicationContext;

/**
 * Makes the store on the application's MongoDB client. Only this part of the wiring needs
 * the driver.
 */
final class MongoStores {

	private MongoStores() {
	}

	static LockStore create(ApplicationContext context, Duration commandTimeout) {
		MongoClient client = context.getBeanProvider(MongoClient.class).getIfUnique();
		String database = MongoDatabaseName.find(context);
		if (client == null || database == null) {
			throw new IllegalArgumentException("distributed-lock.store=mongodb found "
					+ ((client == null) ? "no MongoClient bean, or several with none primary" : "no database name")
					+ ". Let spring-boot-starter-data-mongodb configure a client and name its database, "
					+ "or declare a MongoLockStore bean in place of that setting");
		}
		// The driver gives up first, so that an error tells its reason.
		return new MongoLockStore(client, database, commandTimeout.multipliedBy(9).dividedBy(10));
	}

}
