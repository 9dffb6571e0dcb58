package dev.distlock.manual;

import dev.distlock.LockRedis;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@Configuration
public class LockRedisConfiguration {

	@Bean(defaultCandidate = false)
	@LockRedis
	LettuceConnectionFactory lockRedis(@Value("${locks.host}") String host, @Value("${locks.port}") int port) {
		return new LettuceConnectionFactory(host, port);
	}

}
