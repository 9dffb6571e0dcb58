package dev.distlock.sample;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

import dev.distlock.sample.demo.Instances;

import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.Assert;

/**
 * Runs a Redis and two instances. Each instance has its own application context, so they
 * share locks only through Redis, as two processes would. One in-memory H2 stands in for
 * their database server.
 */
final class Launcher implements AutoCloseable {

	private final LocalRedis redis;

	private final String database = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE";

	private final List<ConfigurableApplicationContext> instances = new ArrayList<>();

	private Launcher(LocalRedis redis) {
		this.redis = redis;
	}

	static Launcher start(String... args) throws IOException {
		List<Integer> ports = LaunchSettings.read(args).ports();
		Assert.isTrue(ports.size() == 2, "sample.ports takes two ports, such as 8080,8081");
		LocalRedis redis = LocalRedis.start();
		// Boot runs these handlers after it has closed every context.
		SpringApplication.getShutdownHandlers().add(redis::close);
		Launcher launcher = new Launcher(redis);
		try {
			launcher.startInstance("A", ports.get(0), args);
			launcher.startInstance("B", ports.get(1), args);
			launcher.introduce(0, 1);
			launcher.introduce(1, 0);
			return launcher;
		}
		catch (RuntimeException ex) {
			launcher.close();
			throw ex;
		}
	}

	private void startInstance(String name, int port, String... args) {
		MapPropertySource wiring = new MapPropertySource("launcher",
				Map.of("server.address", LocalRedis.HOST, "server.port", port, "spring.data.redis.host",
						LocalRedis.HOST, "spring.data.redis.port", this.redis.port(), "distributed-lock.instance-name",
						name, "spring.datasource.url", this.database));
		this.instances.add(SampleApplication.instance()
			.bannerMode(Banner.Mode.OFF)
			.properties("logging.level.root=warn")
			.initializers((context) -> context.getEnvironment().getPropertySources().addFirst(wiring))
			.run(args));
	}

	private void introduce(int instance, int rival) {
		this.instances.get(instance)
			.getBean(Instances.class)
			.meet(this.instances.get(rival).getBean(Instances.class), url(rival));
	}

	LocalRedis redis() {
		return this.redis;
	}

	<T> T bean(int instance, Class<T> type) {
		return this.instances.get(instance).getBean(type);
	}

	String url(int instance) {
		return "http://" + LocalRedis.HOST + ":"
				+ this.instances.get(instance).getEnvironment().getRequiredProperty("local.server.port");
	}

	String directions() {
		return """

				The sample is running. Ctrl-C stops all of it.
				  Instance A  %1$s
				  Instance B  %2$s
				  Redis       %3$s

				Open the page at %1$s/ to watch the instances compete for a lock.

				A job that runs on A is refused on B:
				  curl -sw '\\n' -d seconds=5 %1$s/jobs/report &
				  sleep 1; curl -sw '\\n' -d seconds=5 %2$s/jobs/report; wait

				40 + 10 + 20 gives 70. Add -d locked=false to both additions, and one is lost:
				  curl -sw '\\n' -X PUT -d value=40 %1$s/counter
				  curl -sw '\\n' -d amount=10 %1$s/counter/add &
				  curl -sw '\\n' -d amount=20 %2$s/counter/add; wait
				  curl -sw '\\n' %1$s/counter
				""".formatted(url(0), url(1), this.redis);
	}

	@Override
	public void close() {
		this.instances.forEach(ConfigurableApplicationContext::close);
		this.redis.close();
	}

}
