package dev.distlock.sample;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer.OrderAnnotation;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

import static dev.distlock.sample.Http.assertProblem;
import static dev.distlock.sample.Http.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Drives both instances over HTTP. They start once, so the last tests stop Redis. */
@TestMethodOrder(OrderAnnotation.class)
class SampleTests {

	private static final int A = 0;

	private static final int B = 1;

	private static Launcher sample;

	@BeforeAll
	static void start() throws IOException {
		sample = Launcher.start("--sample.ports=0,0");
	}

	@AfterAll
	static void stop() {
		sample.close();
	}

	@Test
	@Order(0)
	void counterIsZeroUntilItIsSet() {
		assertThat(send(A, "GET", "/counter").join().body()).isEqualTo("0");
		assertThat(send(B, "GET", "/counter").join().body()).isEqualTo("0");
	}

	@Test
	void lockedAdditionsOnBothInstancesBothCount() {
		assertThat(addTenAndTwentyToForty("")).isEqualTo("70");
	}

	@Test
	void unlockedAdditionsLoseAnUpdate() {
		assertThat(addTenAndTwentyToForty("&locked=false")).isIn("50", "60");
	}

	@Test
	void guardRollsBackAHolderWhoseKeyWasForgottenAndBothAdditionsCount() {
		JsonNode first = depositTenWhileTheKeyIsForgotten("guarded", true);
		assertThat(first.path("rolledBack").asString()).contains("the commit guard found");
		assertThat(json(send(B, "GET", "/demo/balance?key=guarded&run=guarded&caller=2")).asLong()).isEqualTo(70);
	}

	@Test
	void forgottenKeyLosesAnUpdateWithoutTheGuard() {
		JsonNode first = depositTenWhileTheKeyIsForgotten("unguarded", false);
		assertThat(first.path("rolledBack").isNull()).isTrue();
		assertThat(json(send(B, "GET", "/demo/balance?key=unguarded&run=unguarded&caller=2")).asLong()).isEqualTo(50);
	}

	@Test
	void unknownAccountIsNotFound() {
		assertProblem(send(A, "POST", "/demo/deposit?amount=1&guarded=true&key=none&run=r&caller=1").join(), 404);
	}

	@Test
	void jobThatRunsOnOneInstanceIsRefusedOnTheOtherUntilItEnds() {
		var onA = send(A, "POST", "/jobs/report?seconds=3");
		var onB = send(B, "POST", "/jobs/report?seconds=3");
		CompletableFuture.anyOf(onA, onB).join();
		boolean refusedOnA = onA.isDone();
		HttpResponse<String> refused = (refusedOnA ? onA : onB).join();
		assertProblem(refused, 409);
		assertThat(send(A, "POST", "/jobs/another?seconds=0").join().statusCode()).isEqualTo(200);
		assertThat((refusedOnA ? onB : onA).join().statusCode()).isEqualTo(200);
		assertThat(send(refusedOnA ? A : B, "POST", "/jobs/report?seconds=0").join().statusCode()).isEqualTo(200);
	}

	@ParameterizedTest
	@MethodSource
	void badParameterIsRefusedByName(String path, String parameter) {
		HttpResponse<String> response = send(A, "POST", path).join();
		assertProblem(response, 400);
		assertThat(response.body()).contains(parameter);
	}

	static Stream<String[]> badParameterIsRefusedByName() {
		return Stream.of(new String[] { "/jobs/a?seconds=-1", "seconds" },
				new String[] { "/jobs/a?seconds=601", "seconds" },
				new String[] { "/jobs/a?seconds=99999999999999999999", "seconds" },
				new String[] { "/jobs/" + "k".repeat(201), "bizCode" }, new String[] { "/jobs/%20", "bizCode" },
				new String[] { "/counter/add", "amount" },
				new String[] { "/demo/write?late=true&run=r&caller=1", "key: must not be blank" },
				new String[] { "/demo/job?leases=0&run=r&caller=1&key=%20", "key: must not be blank" },
				new String[] { "/demo/job?leases=0&run=r&caller=1&key=%E3%80%80", "key: must not be blank" },
				new String[] { "/demo/job?leases=0&run=r&caller=1&key=a%0Ab", "key: must have no control" },
				new String[] { "/demo/number?value=1&run=r&caller=1&key=" + "k".repeat(201),
						"key: must have at most 200" },
				new String[] { "/demo/job?leases=6&run=r&caller=1&key=k", "leases" },
				new String[] { "/demo/job?leases=0&run=r&caller=3&key=k", "caller" });
	}

	@Test
	void directionsNameThePageThatBothInstancesServe() {
		assertThat(sample.directions()).contains("page at " + sample.url(A) + "/ ");
		assertThat(send(A, "GET", "/").join().body()).contains("<title>distlock");
		assertThat(json(send(B, "GET", "/demo/instances")).at("/rival/url").asString()).isEqualTo(sample.url(A));
	}

	@Test
	void timelineKeepsTheLatestHundredEventsOfBothInstances() {
		for (int run = 0; run < 40; run++) {
			json(send(run % 2, "POST", "/demo/job?leases=0&key=k&caller=1&run=" + run));
		}
		JsonNode events = json(send(A, "GET", "/demo/timeline"));
		assertThat(events.size()).isEqualTo(100);
		assertThat(events.findValuesAsString("instance")).contains("A", "B");
		assertThat(events.findValuesAsString("run")).doesNotContain("0").endsWith("39");
	}

	@Test
	void anyRedisSettingMeansThatRedisIsGiven() {
		assertThat(LaunchSettings.read()).isEqualTo(new LaunchSettings(false, List.of(8080, 8081)));
		assertThat(LaunchSettings.read("--spring.data.redis.sentinel.master=main").redisGiven()).isTrue();
	}

	@Test
	@Order(Integer.MAX_VALUE)
	void endpointsAreUnavailableWhileRedisIsDown() {
		sample.redis().close();
		List.of(send(A, "POST", "/jobs/report?seconds=0"), send(B, "GET", "/counter"), send(A, "GET", "/demo/timeline"))
			.forEach((response) -> assertProblem(response.join(), 503));
	}

	/** The counter waits ten seconds for its lock. */
	@Test
	@Tag("slow")
	@Order(Integer.MAX_VALUE)
	void counterCannotBeChangedWhileRedisIsDown() {
		sample.redis().close();
		List.of(send(A, "PUT", "/counter?value=1"), send(B, "POST", "/counter/add?amount=1"))
			.forEach((response) -> assertProblem(response.join(), 503));
	}

	private static String addTenAndTwentyToForty(String options) {
		send(A, "PUT", "/counter?value=40").join();
		List.of(send(A, "POST", "/counter/add?amount=10" + options),
				send(B, "POST", "/counter/add?amount=20" + options))
			.forEach((response) -> assertThat(response.join().statusCode()).isEqualTo(200));
		return send(B, "GET", "/counter").join().body();
	}

	/** Meanwhile the other instance deposits 20. Returns the first one's answer. */
	private static JsonNode depositTenWhileTheKeyIsForgotten(String name, boolean guarded) {
		String call = "?key=%1$s&run=%1$s&guarded=%2$s".formatted(name, guarded);
		json(send(A, "POST", "/demo/balance" + call + "&caller=1&value=40"));
		var first = send(A, "POST", "/demo/deposit" + call + "&caller=1&amount=10&paused=true");
		await().until(() -> json(send(A, "GET", "/demo/timeline")).valueStream()
			.anyMatch((event) -> event.path("run").asString().equals(name)
					&& event.path("state").asString().equals("HOLDING")));
		assertThat(json(send(A, "POST", "/demo/forget" + call + "&caller=1")).asBoolean()).isTrue();
		assertThat(json(send(B, "POST", "/demo/deposit" + call + "&caller=2&amount=20")).path("committed").asLong())
			.isEqualTo(60);
		assertThat(json(send(A, "POST", "/demo/resume" + call + "&caller=1")).asBoolean()).isTrue();
		return json(first);
	}

	private static CompletableFuture<HttpResponse<String>> send(int instance, String method, String path) {
		return Http.send(method, sample.url(instance) + path);
	}

}
