package dev.distlock.test;

import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.memory.MemoryStore;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Puts the locks in memory before the main configuration would put them in Redis. */
@AutoConfiguration(beforeName = "dev.distlock.internal.autoconfigure.DistributedLockAutoConfiguration")
class InMemoryAutoConfiguration {

	@Bean
	MemoryStore inMemoryLockStore(Capabilities real) {
		return new MemoryStore(real.unsupported());
	}

	@Bean
	InMemoryLocks inMemoryLocks(ConfigurableApplicationContext context) {
		return new InMemoryLocks(context, false);
	}

}
