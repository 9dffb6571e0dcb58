package dev.distlock.manual;

import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

@Configuration
public class LockExecutorConfiguration {

	@Bean(defaultCandidate = false)
	ThreadPoolTaskExecutor distributedLockTaskExecutor() {
		return new ThreadPoolTaskExecutorBuilder().corePoolSize(50).threadNamePrefix("locked-").build();
	}

}
