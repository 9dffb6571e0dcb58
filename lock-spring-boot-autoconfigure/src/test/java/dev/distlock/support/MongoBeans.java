package dev.distlock.support;

import java.net.URI;
import java.util.List;

import com.mongodb.ConnectionString;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;

import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.core.SimpleMongoClientDatabaseFactory;

/**
 * An application's MongoDB client. With Boot's own configuration on the class path, every
 * other test would connect to the default port. The outside application tests that one.
 */
public class MongoBeans {

	private static final String URI = "spring.mongodb.uri";

	/** Returns what an instance with these beans needs to keep its locks there. */
	public static List<String> settings(String uri, String... more) {
		return Rig.with(List.of(URI + "=" + uri, "distributed-lock.store=mongodb"), more);
	}

	@Bean
	MongoClient mongoClient(Environment settings) {
		return MongoClients.create(settings.getRequiredProperty(URI));
	}

	@Bean
	MongoDatabaseFactory mongoDatabaseFactory(MongoClient client, Environment settings) {
		return new SimpleMongoClientDatabaseFactory(client,
				new ConnectionString(settings.getRequiredProperty(URI)).getDatabase());
	}

}
