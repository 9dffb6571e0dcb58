package dev.distlock.test;

import java.util.List;
import java.util.Map;

import dev.distlock.internal.store.memory.MemoryStore;
import dev.distlock.internal.store.redlock.RedlockExecutor;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Puts the locks in memory before the main configuration would put them in Redis. */
@AutoConfiguration(beforeName = "dev.distlock.internal.autoconfigure.DistributedLockAutoConfiguration")
class InMemoryAutoConfiguration {

	@Bean
	MemoryStore inMemoryLockStore(Environment environment) {
		boolean redlock = !Binder.get(environment)
			.bind("distributed-lock.redlock.nodes", Bindable.listOf(String.class))
			.orElseGet(List::of)
			.isEmpty();
		return new MemoryStore(redlock ? RedlockExecutor.CAPABILITIES.unsupported() : Map.of());
	}

	@Bean
	InMemoryLocks inMemoryLocks(ConfigurableApplicationContext context) {
		return new InMemoryLocks(context, false);
	}

}
