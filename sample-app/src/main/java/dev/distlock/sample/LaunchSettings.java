package dev.distlock.sample;

import java.util.List;

import org.springframework.boot.context.config.ConfigDataEnvironmentPostProcessor;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.SimpleCommandLinePropertySource;
import org.springframework.core.env.StandardEnvironment;

/**
 * What must be known before any instance starts.
 *
 * @param redisGiven whether there is any {@code spring.data.redis.*} setting
 * @param ports the setting {@code sample.ports}: one for each instance, 0 for a free one
 */
record LaunchSettings(boolean redisGiven, List<Integer> ports) {

	/** Reads arguments, system properties, the environment and configuration files. */
	static LaunchSettings read(String... args) {
		StandardEnvironment environment = new StandardEnvironment();
		environment.getPropertySources().addFirst(new SimpleCommandLinePropertySource(args));
		ConfigDataEnvironmentPostProcessor.applyTo(environment);
		Binder binder = Binder.get(environment);
		return new LaunchSettings(
				binder.bind("spring.data.redis", Bindable.mapOf(String.class, Object.class)).isBound(),
				binder.bind("sample.ports", Bindable.listOf(Integer.class)).orElseGet(() -> List.of(8080, 8081)));
	}

}
