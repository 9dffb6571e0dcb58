package com.example.shop;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.distlock.DistributedLock;
import dev.distlock.LockAdmin;
import dev.distlock.support.RedisTestBase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.test.annotation.DirtiesContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

@EnabledIfSystemProperty(named = "consumer.variant", matches = "actuator")
@SpringBootTest(classes = { Shop.class, JobTests.Report.class }, webEnvironment = WebEnvironment.RANDOM_PORT,
		properties = { "server.address=127.0.0.1", "management.endpoints.web.exposure.include=locks,scheduledtasks" })
@DirtiesContext
class JobTests extends RedisTestBase {

	private static final List<Instant> ticks = new CopyOnWriteArrayList<>();

	@Value("spring.data.redis.url=redis://${spring.data.redis.host}:${spring.data.redis.port}")
	String sameRedis;

	@LocalServerPort
	int port;

	@Test
	void twoInstancesRunEachTickOnceAndTheEndpointsShowTheJob() throws IOException {
		ConfigurableApplicationContext second = new SpringApplicationBuilder(Shop.class, Report.class)
			.web(WebApplicationType.NONE)
			.properties(this.sameRedis)
			.run();
		try (second) {
			int before = ticks.size();
			await().atMost(Duration.ofMinutes(1)).until(() -> ticks.size() >= before + 4);
		}
		assertThat(ticks).doesNotHaveDuplicates();

		DocumentContext locks = get("locks");
		assertThat(locks.read("$.jobs[0].lock", String.class)).isEqualTo("report");
		for (String time : List.of("lastRun.tick", "lastRun.start", "lastSuccess")) {
			assertThat(Instant.parse(locks.read("$.jobs[0]." + time))).isAfter(ticks.get(0));
		}
		DocumentContext tasks = get("scheduledtasks");
		assertThat(tasks.read("$.cron[0].runnable.target", String.class)).endsWith("Report.run");
		assertThat(tasks.read("$.cron[0].expression", String.class)).isEqualTo("* * * * * *");
	}

	private DocumentContext get(String endpoint) throws IOException {
		try (var body = URI.create("http://127.0.0.1:" + this.port + "/actuator/" + endpoint).toURL().openStream()) {
			return JsonPath.parse(body);
		}
	}

	@EnableScheduling
	static class Report {

		private final LockAdmin admin;

		Report(LockAdmin admin) {
			this.admin = admin;
		}

		@Scheduled(cron = "* * * * * *")
		@DistributedLock(name = "report")
		public void run() {
			ticks.add(this.admin.jobs().get(0).lastRun().tick());
		}

	}

}
