package dev.distlock.support;

import java.util.List;

import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts a whole Spring Boot application, without the database that it would find. */
public final class Applications {

	private Applications() {
	}

	public static ConfigurableApplicationContext start(List<Class<?>> beans, String... settings) {
		return new SpringApplicationBuilder(Defaults.class).sources(beans.toArray(Class<?>[]::new))
			.properties("spring.main.banner-mode=off", "server.address=127.0.0.1", "server.port=0",
					"spring.main.web-application-type=none")
			.properties(settings)
			.run();
	}

	@EnableAutoConfiguration(excludeName = { "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
			"org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration" })
	public static class Defaults {

	}

}
