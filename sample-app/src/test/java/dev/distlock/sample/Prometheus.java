package dev.distlock.sample;

import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

import tools.jackson.databind.JsonNode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** A Prometheus process on a free loopback port, with its files next to its settings. */
final class Prometheus implements AutoCloseable {

	private static final Pattern ADDRESS = Pattern.compile("\"Listening on\".* address=(\\S+)");

	private final Path log;

	private final Process process;

	Prometheus(Path settings) throws IOException {
		this.log = settings.resolveSibling("prometheus.log");
		this.process = start(this.log, "prometheus", "--config.file=" + settings,
				"--storage.tsdb.path=" + settings.resolveSibling("data"),
				"--web.listen-address=" + LocalRedis.HOST + ":0");
	}

	/** Starts one of Prometheus's programs, and writes its output to the log. */
	static Process start(Path log, String... command) throws IOException {
		assertThat(LocalRedis.onPath(command[0])).as("%s on PATH", command[0]).isPresent();
		return new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
	}

	/** Waits until every target has been scraped. */
	void awaitReady() {
		await().atMost(Duration.ofSeconds(30))
			.untilAsserted(() -> assertThat(log()).contains("Server is ready").containsPattern(ADDRESS));
		await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
			JsonNode targets = get("targets");
			assertThat(targets.findValuesAsString("health")).as("%s%n%s", targets, log()).containsOnly("up");
		});
	}

	/** Returns the series that an instant query finds. */
	JsonNode query(String expression) throws IOException {
		return get("query?query=" + URLEncoder.encode(expression, StandardCharsets.UTF_8)).path("result");
	}

	JsonNode get(String path) throws IOException {
		String address = ADDRESS.matcher(log()).results().findFirst().orElseThrow().group(1);
		return Http.json(Http.send("GET", "http://" + address + "/api/v1/" + path)).path("data");
	}

	private String log() throws IOException {
		return Files.readString(this.log);
	}

	@Override
	public void close() {
		this.process.destroyForcibly().onExit().orTimeout(10, TimeUnit.SECONDS).join();
	}

}
