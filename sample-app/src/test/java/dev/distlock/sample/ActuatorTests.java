package dev.distlock.sample;

import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import static dev.distlock.sample.Http.assertProblem;
import static dev.distlock.sample.Http.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** The library's endpoint, meters and health over HTTP. */
class ActuatorTests {

	@AutoClose
	private static LocalRedis redis;

	@AutoClose
	private static SingleInstance worker;

	@AutoClose
	private static SingleInstance operator;

	@BeforeAll
	static void start() throws IOException {
		redis = LocalRedis.start();
		worker = SingleInstance.start(redis, "distributed-lock.instance-name=worker");
		operator = SingleInstance.start(redis, "management.endpoint.locks.access=unrestricted");
	}

	@Test
	void holderIsFoundFromTheOtherInstance() {
		Lease job = worker.context().getBean(LockTemplate.class).acquire("job:report");
		JsonNode holder = awaitHolder("job:report");
		assertThat(holder.path("instance").asString()).isEqualTo("worker");
		assertThat(Duration.parse(holder.path("remaining").asString())).isPositive();
		assertThat(get(operator, "/locks/job:report").at("/holders/0/token")).isEqualTo(holder.path("token"));
		assertThat(get(worker, "/locks").findValuesAsString("key")).contains("job:report");
		assertThat(get(operator, "/locks").findValuesAsString("key")).doesNotContain("job:report");
		job.close();
		assertThat(get(operator, "/locks/job:report").at("/holders").toString()).isEqualTo("[]");
	}

	@ParameterizedTest
	@ValueSource(strings = { "a/b c&d", "a,b", "ключ" })
	void parameterCarriesAnyKey(String key) {
		try (Lease lease = worker.context().getBean(LockTemplate.class).acquire(key)) {
			JsonNode state = get(operator, "/locks?key=" + encode(key));
			assertThat(state.path("key").asString()).isEqualTo(lease.keys().get(0));
			assertThat(state.at("/holders/0/instance").asString()).isEqualTo("worker");
		}
	}

	@Test
	void fleetViewAnswersEachOfTheManualsRequestsInTheFormThatItShows() throws IOException {
		String page = Files.readString(Path.of("..", "docs", "operations.md"));
		JsonNode shown = JsonMapper.shared().readTree(page.split("```json", -1)[1].split("```", -1)[0]);
		LockTemplate locks = worker.context().getBean(LockTemplate.class);
		LockRequest order = LockRequest.of("42").name("order").waitTime(Duration.ofMinutes(1));
		Lease holder = locks.acquire(order);
		CompletableFuture<Lease> waiter = locks.acquireAsync(order);
		await().atMost(Duration.ofMinutes(1))
			.untilAsserted(
					() -> assertThat(Pattern.compile("curl '[^/]+/actuator([^']+)'").matcher(page).results()).hasSize(3)
						.allSatisfy((request) -> {
							JsonNode view = get(operator, request.group(1));
							assertThat(view.findValuesAsString("key")).contains("order:42");
							assertThat(List.of("", "/holds/0", "/waits/0", "/hotKeys/0"))
								.allSatisfy((part) -> assertThat(view.at(part).propertyNames()).isNotEmpty()
									.hasSameElementsAs(shown.at(part).propertyNames()));
						}));
		holder.close();
		waiter.join().close();
	}

	@Test
	void outcomesShowInMetrics() {
		json(send(worker, "POST", "/jobs/counted?seconds=0"));
		assertThat(
				get(worker, "/metrics/distlock.outcomes?tag=lock:job&tag=outcome:acquired").at("/measurements/0/value")
					.asDouble())
			.isPositive();
	}

	@Test
	void healthHasALocksComponent() {
		assertThat(get(worker, "/health").at("/components/locks/status").asString()).isEqualTo("UP");
	}

	@Test
	void deleteIsRefusedByDefaultAndFreesTheLockWhereItIsAllowed() {
		var job = send(worker, "POST", "/jobs/stuck?seconds=4");
		String release = "/actuator/locks?key=job:stuck&token="
				+ encode(awaitHolder("job:stuck").path("token").asString());
		assertThat(send(worker, "DELETE", release).join().statusCode()).isEqualTo(405);
		assertProblem(send(operator, "POST", "/jobs/stuck?seconds=0").join(), 409);
		assertThat(json(send(operator, "DELETE", release)).toString()).isEqualTo("{\"released\":true}");
		assertThat(json(send(operator, "DELETE", release)).toString()).isEqualTo("{\"released\":false}");
		json(send(operator, "POST", "/jobs/stuck?seconds=0"));
		assertProblem(job.join(), 503);
	}

	@Test
	void badTokenIsRefusedWithItsReason() {
		HttpResponse<String> response = send(operator, "DELETE", "/actuator/locks?key=k&token=nonsense").join();
		assertProblem(response, 400);
		assertThat(response.body()).contains("not a lock's token");
	}

	@Test
	void missingTokenAndBlankKeyAreRefused() {
		assertProblem(send(operator, "DELETE", "/actuator/locks?key=k").join(), 400);
		assertProblem(send(operator, "GET", "/actuator/locks?key=%20").join(), 400);
	}

	@Test
	void outageGives503WithItsReasonAndOwnHoldsStayReadable() throws IOException {
		try (LocalRedis stopping = LocalRedis.start();
				SingleInstance cutOff = SingleInstance.start(stopping);
				Lease lease = cutOff.context().getBean(LockTemplate.class).acquire("mine")) {
			stopping.close();
			HttpResponse<String> response = send(cutOff, "GET", "/actuator/locks?key=k").join();
			assertThat(response.statusCode()).isEqualTo(503);
			assertThat(response.body()).startsWith("{\"error\":\"Lock ").contains("is unavailable");
			// The scheduled job may hold its own lock too.
			assertThat(get(cutOff, "/locks").at("/held").findValuesAsString("key")).containsAll(lease.keys());
		}
	}

	private static JsonNode awaitHolder(String key) {
		return await().until(() -> get(operator, "/locks?key=" + key).at("/holders/0"), JsonNode::isObject);
	}

	private static JsonNode get(SingleInstance instance, String path) {
		return json(send(instance, "GET", "/actuator" + path));
	}

	private static CompletableFuture<HttpResponse<String>> send(SingleInstance instance, String method, String path) {
		return Http.send(method, instance.url() + path);
	}

	private static String encode(String text) {
		return URLEncoder.encode(text, StandardCharsets.UTF_8);
	}

}
