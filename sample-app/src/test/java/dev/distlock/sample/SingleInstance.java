package dev.distlock.sample;

import org.springframework.boot.Banner;
import org.springframework.context.ConfigurableApplicationContext;

/** One instance against a given Redis, started without the launcher. */
record SingleInstance(ConfigurableApplicationContext context) implements AutoCloseable {

	static SingleInstance start(LocalRedis redis, String... properties) {
		return new SingleInstance(SampleApplication.instance()
			.bannerMode(Banner.Mode.OFF)
			.properties("logging.level.root=warn")
			.properties(properties)
			.run("--server.port=0", "--spring.data.redis.host=" + LocalRedis.HOST,
					"--spring.data.redis.port=" + redis.port()));
	}

	String url() {
		return "http://" + LocalRedis.HOST + ":" + this.context.getEnvironment().getProperty("local.server.port");
	}

	@Override
	public void close() {
		this.context.close();
	}

}
