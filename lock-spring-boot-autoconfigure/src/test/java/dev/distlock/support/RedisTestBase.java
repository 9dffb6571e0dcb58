package dev.distlock.support;

import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/**
 * One Redis for the Spring Boot tests that extend this. The outside application in
 * {@code .ci/consumer} has a class of the same name, and so can run them on Boot 3.5.
 */
public abstract class RedisTestBase {

	private static final RedisServer REDIS = new RedisServer();

	@DynamicPropertySource
	static void redis(DynamicPropertyRegistry properties) {
		properties.add("spring.data.redis.host", () -> "127.0.0.1");
		properties.add("spring.data.redis.port", REDIS::port);
	}

}
