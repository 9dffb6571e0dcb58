package dev.distlock.sample;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import static dev.distlock.sample.Http.assertProblem;
import static dev.distlock.sample.Http.json;
import static dev.distlock.sample.Http.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Runs the jar that the faults profile has processed ahead of time. */
class AotIT {

	private static final Pattern STARTED = Pattern.compile("Tomcat started on port (\\d+)");

	@Test
	void annotatedJobIsLockedInAotMode(@TempDir Path directory) throws Exception {
		Path log = directory.resolve("sample.log");
		try (LocalRedis redis = LocalRedis.start()) {
			Process child = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
					"-Xmx256m", "-XX:TieredStopAtLevel=1", "-Dspring.aot.enabled=true", "-jar",
					System.getProperty("sample.jar"), "--server.port=0", "--spring.data.redis.host=" + LocalRedis.HOST,
					"--spring.data.redis.port=" + redis.port())
				.redirectErrorStream(true)
				.redirectOutput(log.toFile())
				.start();
			try {
				String url = awaitUrl(child, log);
				send("POST", url + "/jobs/report?seconds=50");
				await().atMost(Duration.ofSeconds(30))
					.until(() -> json(send("GET", url + "/actuator/locks?key=job:report")).at("/holders/0").isObject());
				assertProblem(send("POST", url + "/jobs/report?seconds=0").join(), 409);
				json(send("POST", url + "/jobs/another?seconds=0"));
				json(send("POST", url + "/demo/balance?key=k&run=r&caller=1&value=40"));
				assertThat(json(send("POST", url + "/demo/deposit?key=k&run=r&caller=1&amount=10&guarded=true"))
					.path("committed")
					.asLong()).isEqualTo(50);
				assertThat(json(send("GET", url + "/actuator/health")).at("/components/locks/status").asString())
					.isEqualTo("UP");
			}
			finally {
				child.destroyForcibly().waitFor();
			}
		}
	}

	private static String awaitUrl(Process child, Path log) throws Exception {
		await().atMost(Duration.ofMinutes(2))
			.until(() -> !child.isAlive() || STARTED.matcher(Files.readString(log)).find());
		String output = Files.readString(log);
		assertThat(output).contains("Starting AOT-processed");
		Matcher started = STARTED.matcher(output);
		assertThat(started.find()).as(output).isTrue();
		return "http://" + LocalRedis.HOST + ":" + started.group(1);
	}

}
