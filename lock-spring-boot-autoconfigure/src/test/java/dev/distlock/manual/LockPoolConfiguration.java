package dev.distlock.manual;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.LockDataSource;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration
public class LockPoolConfiguration {

	@Bean(defaultCandidate = false)
	@LockDataSource
	@ConfigurationProperties("lock-pool")
	HikariDataSource lockPool() {
		return new HikariDataSource();
	}

}
