package dev.distlock.stores.mongodb;

import java.time.Duration;

import com.mongodb.client.MongoClient;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.spi.LockStore;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration
public class LockStoreConfiguration {

	@Bean
	LockStore lockStore(MongoClient client) {
		return new MongoLockStore(client, "locks", Duration.ofMillis(1800));
	}

}
