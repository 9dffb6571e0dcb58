package dev.distlock.manual;

import dev.distlock.LockKeyResolver;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration
public class Lock4jKeys {

	@Bean
	LockKeyResolver lockKeyResolver() {
		return (name, key) -> "lock4j:" + ((name != null) ? name + "#" + key : key);
	}

}
