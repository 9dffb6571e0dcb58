package dev.distlock.sample;

import java.io.IOException;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.aot.AbstractAotProcessor;
import org.springframework.scheduling.annotation.EnableScheduling;

/**
 * Runs one instance if it is given any {@code spring.data.redis.*} setting, and otherwise
 * two instances with a Redis of their own.
 */
@SpringBootApplication(proxyBeanMethods = false)
@EnableScheduling
public class SampleApplication {

	public static void main(String[] args) throws IOException {
		// AOT processing only reads one instance's bean definitions, and needs no Redis.
		if (Boolean.getBoolean(AbstractAotProcessor.AOT_PROCESSING) || LaunchSettings.read(args).redisGiven()) {
			instance().run(args);
		}
		else {
			System.out.println(Launcher.start(args).directions());
		}
	}

	static SpringApplicationBuilder instance() {
		// Not in application.properties, where it would count as a given Redis. Without
		// it, reading the counter would hang for a minute while Redis is down.
		return new SpringApplicationBuilder(SampleApplication.class).properties("spring.data.redis.timeout=2s");
	}

}
