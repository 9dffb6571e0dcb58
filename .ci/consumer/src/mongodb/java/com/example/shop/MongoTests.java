package com.example.shop;

import java.time.Duration;
import java.util.List;

import com.mongodb.ConnectionString;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.model.Filters;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.spi.LockStore;
import dev.distlock.support.MongoServers;
import dev.distlock.tck.LockStoreContract;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.util.ClassUtils;

import static org.assertj.core.api.Assertions.assertThat;

/** Boot's own MongoDB client, and the published tests with this Boot's driver and JUnit. */
class MongoTests extends LockStoreContract {

	private static final String SETTINGS = System.getProperty("consumer.boot").startsWith("3") ? "spring.data.mongodb."
			: "spring.mongodb.";

	@AutoClose
	private final MongoServers servers = MongoServers.replicaSet(1, Duration.ofSeconds(10));

	private final String uri = this.servers.newDatabase();

	@AutoClose
	private final MongoClient client = MongoClients.create(this.uri);

	@Override
	protected LockStore newStore() {
		return new MongoLockStore(this.client, "contract", Duration.ofSeconds(20));
	}

	@Test
	void noRedisClientIsBroughtIn() {
		assertThat(List.of("io.lettuce.core.RedisClient", "org.springframework.data.redis.core.RedisTemplate"))
			.noneMatch((name) -> ClassUtils.isPresent(name, null));
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void locksAreInTheDatabaseOfTheUri(boolean springData) {
		assertLocksAreIn(new ConnectionString(this.uri).getDatabase(), application(springData));
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void settingNamesAnotherDatabase(boolean springData) {
		assertLocksAreIn("other", application(springData).properties(SETTINGS + "database=other"));
	}

	private SpringApplicationBuilder application(boolean springData) {
		ClassLoader loader = springData ? getClass().getClassLoader()
				: new FilteredClassLoader("org.springframework.data");
		return new SpringApplicationBuilder(new DefaultResourceLoader(loader), Shop.class)
			.properties("distributed-lock.store=mongodb", "distributed-lock.wait-time=40s", SETTINGS + "uri=" + this.uri)
			.initializers((context) -> context.setClassLoader(loader));
	}

	private void assertLocksAreIn(String database, SpringApplicationBuilder application) {
		try (ConfigurableApplicationContext context = application.run()) {
			assertThat(context.getBean(Orders.class).change("1", () -> locksIn(database))).isOne();
			assertThat(locksIn(database)).isZero();
		}
	}

	private long locksIn(String database) {
		return this.client.getDatabase(database).getCollection("distlock").countDocuments(Filters.eq("lock:order:1"));
	}

}
