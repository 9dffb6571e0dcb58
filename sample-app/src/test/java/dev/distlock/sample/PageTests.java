package dev.distlock.sample;

import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer.OrderAnnotation;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;

import static dev.distlock.sample.Http.json;
import static dev.distlock.sample.Http.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Uses the page as a visitor does. */
@Tag("slow")
@TestMethodOrder(OrderAnnotation.class)
class PageTests {

	@AutoClose
	private static Browser browser;

	@AutoClose
	private static Launcher sample;

	@BeforeAll
	static void start() throws IOException {
		browser = new Browser();
		sample = Launcher.start("--sample.ports=" + System.getProperty("sample.ports", "0,0"));
	}

	@BeforeEach
	void open() {
		browser.resize(1280, 720);
		browser.open(sample.url(0));
		// The page remembers the last test's key.
		browser.typeKey("order-42");
	}

	@Test
	void lockedRaceGivesSeventyAndShowsOnTheOtherPage() {
		assertThat(browser.run("locked")).startsWith("The number is 70.");
		List<String> events = events();
		assertThat(events).filteredOn((event) -> !event.contains("waiting"))
			.map((event) -> event.substring(2))
			.containsExactly("holding", "done", "holding", "done");
		assertThat(events).contains("A holding", "B holding");
		browser.open(sample.url(1));
		assertThat(events()).isEqualTo(events);
	}

	@Test
	void unlockedRaceFromTheOtherPageLosesAnUpdate() {
		browser.open(sample.url(1).replace(LocalRedis.HOST, "localhost"));
		assertThat(browser.run("unlocked")).matches("The number is [56]0\\..*lost.*");
		assertThat(events()).containsExactlyInAnyOrder("A unlocked", "B unlocked", "A done", "B done");
	}

	@Test
	void lastWriteShownIsTheFinalNumber() {
		// Many races at once give their writes many chances to cross.
		List<String> runs = IntStream.range(0, 20).mapToObj((run) -> "crossing" + run).toList();
		runs.stream()
			.flatMap((run) -> IntStream.of(0, 1)
				.mapToObj((at) -> step("POST", at, "add?locked=false&amount=" + (at + 1), run, run)))
			.toList()
			.forEach(Http::json);
		Map<String, String> lastShown = new HashMap<>();
		json(send("GET", sample.url(0) + "/demo/timeline"))
			.forEach((event) -> lastShown.put(event.path("run").asString(), event.path("text").asString()));
		assertThat(runs).allSatisfy((run) -> assertThat(lastShown.get(run))
			.endsWith("= " + json(step("GET", 0, "number?", run, run)).asLong()));

		String number = browser.run("unlocked").replaceAll("\\D", "");
		assertThat(browser.texts("#events td")).last().asString().endsWith("= " + number);
	}

	@Test
	void runAfterAReloadDoesNotWaitForTheEarlierRun() {
		browser.click("renewal");
		eventually(() -> assertThat(events()).contains("A holding", "B waiting"));
		String earlier = json(send("GET", sample.url(0) + "/actuator/locks")).findValuesAsString("key")
			.stream()
			.filter((key) -> key.startsWith("demo:order-42"))
			.findFirst()
			.orElseThrow();
		// Whoever asks for the earlier run's key from now on queues behind this lease.
		CompletableFuture<Lease> next = sample.bean(0, LockTemplate.class)
			.acquireAsync(LockRequest.of(earlier.substring("demo:".length())).name("demo").waitTime(Browser.PATIENCE));
		try {
			browser.reload();
			assertThat(browser.run("locked")).startsWith("The number is 70.");
		}
		finally {
			next.join().close();
		}
	}

	@Test
	void typedKeyOutlastsAReload() {
		browser.typeKey("\"><img src=x>");
		browser.reload();
		assertThat(browser.key()).isEqualTo("\"><img src=x>");
		assertThat(browser.texts("img")).isEmpty();
	}

	@Test
	void focusOutlastsARunDuringWhichButtonsDoNothing() {
		browser.typeKey("once");
		browser.press("renewal", Keys.ENTER, Keys.TAB, Keys.ENTER);
		assertThat(browser.result()).startsWith("A worked for");
		assertThat(browser.focused()).isEqualTo("fencing");
		assertThat(json(send("GET", sample.url(0) + "/demo/timeline")).valueStream()
			.filter((event) -> event.path("key").asString().equals("once"))
			.map((event) -> event.path("run").asString())
			.distinct()).hasSize(1);
	}

	@ParameterizedTest
	@CsvSource({ "locked, number", "guarded, balance" })
	void runOnTheSameKeyLeavesAnotherRunsDataAlone(String button, String data) {
		json(step("POST", 0, data + "?value=1", "order-42", "bystander"));
		assertThat(browser.run(button)).startsWith("The " + data + " is 70.");
		assertThat(json(step("GET", 0, data + "?", "order-42", "bystander")).asLong()).isEqualTo(1);
	}

	@Test
	void verdictAndTimelineAreOfOneRun() {
		CompletableFuture<HttpResponse<String>> earlier;
		Lease gate = hold(0, "earlier#earlier");
		try (gate) {
			earlier = step("POST", 1, "job?leases=0", "earlier", "earlier");
			eventually(() -> assertThat(browser.texts("#shown-key")).containsExactly("earlier"));
			browser.open(sample.url(0));
			browser.run("guarded");
		}
		json(earlier);
		browser.awaitAnswerFrom("demo/timeline");
		assertThat(browser.texts("#shown-key")).containsExactly("order-42");
		assertThat(browser.result()).startsWith("The balance is 70.");

		json(step("POST", 1, "job?leases=0", "later", "later"));
		eventually(() -> assertThat(browser.texts("#shown-key")).containsExactly("later"));
		assertThat(browser.result()).doesNotContain("balance");
	}

	@Test
	void holderEndsAsLostWhenRedisPauses() {
		browser.typeKey("paused");
		browser.click("renewal");
		eventually(() -> assertThat(events()).contains("A holding", "B waiting").doesNotContain("B done"));
		RedisPause pause = new RedisPause(sample.redis());
		try (pause) {
			assertThat(browser.result()).isIn("Redis is unavailable.",
					"The work lost its lock or was stopped. It may have run in part or in full.");
			eventually(() -> assertThat(browser.texts("#fleet-status"))
				.containsExactly("The fleet view cannot be had. Redis is unavailable."));
			assertThat(browser.texts("#fleet td")).isEmpty();
			eventually(() -> assertThat(browser.texts("#ticks-status").get(0))
				.contains("is unknown. Redis is unavailable."));
			assertThat(browser.texts("#job td, #ticks td")).isEmpty();
		}
		eventually(() -> assertThat(browser.texts("#lanes .now")).containsExactly("lost", "done"));
		assertThat(events()).containsOnlyOnce("A lost");
		assertThat(browser.texts("#events").get(0)).doesNotContain("Exception");
		eventually(() -> assertThat(browser.texts("#fleet-status").get(0)).doesNotContain("cannot be had"));
	}

	@Test
	void runThatStartsInAnOutageFailsInPlainWords() {
		RedisPause pause = new RedisPause(sample.redis());
		String result;
		try (pause) {
			result = browser.run("fencing");
		}
		eventually(() -> assertThat(events()).contains("A failed"));
		assertThat(browser.texts("#events td")).last().isEqualTo("stops, as Redis is unavailable");
		assertThat(result).isEqualTo("Redis is unavailable.");
	}

	@Test
	void rivalStaysOutOfAJobThatOutlastsItsLease() {
		browser.click("renewal");
		await().untilAsserted(() -> {
			assertThat(browser.texts("#lanes .now")).containsExactly("holding", "waiting");
			assertThat(events()).startsWith("A waiting", "A holding");
		});
		assertThat(browser.result()).startsWith("A worked for 6.0 s on a lease of 2.0 s.");
		assertThat(events()).endsWith("A holding", "A done", "B holding", "B done");
	}

	@Test
	void stalledHoldersLateWriteIsRefused() {
		assertThat(browser.run("fencing")).contains("was refused", "holds \"fresh\"");
		assertThat(events()).containsSubsequence("A holding", "B holding", "B done", "A refused")
			.contains("A unlocked");
	}

	@Test
	void forgottenKeyLosesAnUpdateOnlyWithoutTheGuard() {
		assertThat(browser.run("unguarded")).matches("The balance is 50\\..*lost.*");
		assertThat(events()).endsWith("A unlocked", "B waiting", "B holding", "B done", "A done");
		assertThat(browser.run("guarded")).startsWith("The balance is 70. A's commit was rolled back");
		assertThat(events()).containsExactly("A waiting", "A holding", "A unlocked", "B waiting", "B holding", "B done",
				"A refused", "A waiting", "A holding", "A done");
		assertThat(browser.texts("#events").get(0)).contains("the commit guard found");
	}

	/** Takes the README's picture, and runs first to keep other tests' keys out of it. */
	@Test
	@Order(0)
	void deadlockStaysInSightWithItsVerdictUntilTheNextRun() throws IOException {
		Supplier<List<String>> live = browser.watch("#deadlocks tbody tr");
		browser.click("deadlock");
		assertThat(browser.result()).matches("The fleet view found the deadlock below. It lasted until A gave up with "
				+ "LockBusyException: .*:y' is held by .* while holding .*:x.*");
		eventually(() -> assertThat(browser.texts("#deadlocks td, #holds td, #waits td")).isEmpty());
		assertThat(List.of("deadlock", "result", "lanes", "run-deadlock", "events")).allMatch(browser::shows);
		browser.resize(1280, 744);
		browser.screenshot(Path.of("target", "sample.png"));
		browser.resize(1280, 720);
		// Each row has an instance, a held key, a wanted key and a trace id.
		assertThat(browser.texts("#run-deadlock tbody tr")).satisfiesExactlyInAnyOrder(
				(row) -> assertThat(row).matches("A(demo:order-42#\\w+):x\\1:y\\p{XDigit}{32}"),
				(row) -> assertThat(row).matches("B(demo:order-42#\\w+):y\\1:x\\p{XDigit}{32}"));
		assertThat(browser.texts("#lanes .now")).containsExactly("refused", "done");
		assertThat(live.get()).containsExactlyInAnyOrderElementsOf(
				browser.texts("#run-deadlock tbody tr").stream().map((row) -> "1" + row).toList());

		browser.run("guarded");
		assertThat(browser.texts("#run-deadlock td")).isEmpty();
		assertThat(List.of("result", "lanes", "events")).allMatch(browser::shows);
	}

	@Test
	void fleetViewShowsTheOtherInstancesHoldAndKeysStayText() {
		String key = "<img src=x onerror=alert(1)>";
		CompletableFuture<HttpResponse<String>> onA;
		String thread = Thread.currentThread().getName();
		try (Lease onB = hold(1, key + "#markup")) {
			eventually(() -> assertThat(browser.texts("#holds td")).containsSequence(onB.keys().get(0), "demo", "B",
					thread));
			assertThat(browser.readInNewTab("locks")).contains(key, "\"instance\":\"B\"");
			onA = step("POST", 0, "job?leases=0", key, "markup");
			eventually(() -> {
				assertThat(browser.texts("#waits td")).containsSequence(onB.keys().get(0), "demo", "A")
					.anyMatch((age) -> age.matches("\\d+\\.\\d s"))
					.anyMatch((traceId) -> traceId.matches("\\p{XDigit}{32}"));
				assertThat(browser.texts("#hot-keys td")).containsAll(onB.keys());
			});
			assertThat(browser.texts("img")).isEmpty();
		}
		json(onA);
	}

	@Test
	void fleetViewSaysWhenItIsCutShort() {
		List<String> keys = IntStream.range(0, 150).mapToObj((key) -> "many" + key).toList();
		try (Lease many = sample.bean(0, LockTemplate.class).acquire(LockRequest.of(keys))) {
			eventually(() -> assertThat(browser.texts("#fleet-status").get(0)).contains("cut short"));
			assertThat(browser.texts("#holds tbody tr")).isNotEmpty().hasSizeLessThan(many.keys().size());
		}
	}

	@Test
	void scheduledJobShowsItsStateAndWhoRanEachTick() {
		eventually(() -> {
			assertThat(browser.texts("#job td")).contains("roll-call")
				.anyMatch((schedule) -> schedule.startsWith("cron */3 * * * * *"))
				.containsAnyOf("succeeded on A", "succeeded on B");
			assertThat(browser.texts("#ticks td:first-child")).hasSizeGreaterThan(1)
				.doesNotHaveDuplicates()
				.allMatch((time) -> time.matches(".*\\d\\D\\d\\d\\D\\d\\d.*"));
			assertThat(browser.texts("#ticks td:last-child")).containsAnyOf("A", "B");
		});
	}

	@Test
	void nameOfTheInstanceThatRanATickStaysText() throws IOException {
		String name = "<img>";
		try (LocalRedis redis = LocalRedis.start();
				SingleInstance single = SingleInstance.start(redis, "distributed-lock.instance-name=" + name)) {
			browser.open(single.url());
			eventually(() -> assertThat(browser.texts("#ticks td")).contains(name));
			assertThat(browser.texts("img")).isEmpty();
		}
	}

	@Test
	void keyStaysText() {
		String key = "<img src=x onerror=alert(1)>&amount=1#/+%é";
		browser.typeKey(key);
		assertThat(browser.run("locked")).startsWith("The number is 70.");
		assertThat(browser.texts("#shown-key")).containsExactly(key);
		assertThat(browser.run("guarded")).startsWith("The balance is 70. A's commit was rolled back");
		assertThat(browser.texts("img")).isEmpty();
	}

	@Test
	void badKeyIsExplainedAtItsFieldUntilItIsChanged() {
		browser.resize(390, 700);
		browser.typeKey(" ");
		assertThat(browser.run("deadlock")).isEqualTo("Choose a scenario.");
		assertThat(browser.texts("#key[aria-invalid=true] ~ #key-error")).containsExactly("The key must not be blank.");
		assertThat(browser.focused()).isEqualTo("key");
		assertThat(List.of("key", "key-error")).allMatch(browser::shows);
		browser.typeKey("mended");
		assertThat(browser.texts("#key:not([aria-invalid=true]) ~ #key-error")).containsExactly("");
	}

	@Test
	void keyTooLongForAUrlIsToldTheLimit() {
		browser.typeKey("锁".repeat(900));
		browser.run("locked");
		assertThat(browser.texts("#key-error")).containsExactly("The key must have at most 200 characters.");
	}

	@Test
	void pageIsReadableOnAPhone() throws IOException {
		browser.resize(390, 700);
		browser.run("guarded");
		assertThat(List.of("result", "lanes")).allMatch(browser::shows);
		try (Lease lease = hold(0, "phone")) {
			eventually(() -> assertThat(browser.texts("#holds td")).containsAll(lease.keys()));
			assertThat(browser.brokenWords("h1, h2, th, td:not(.key), .who")).isEmpty();
			assertThat(browser.shows("result")).isTrue();
			browser.screenshot(Path.of("target", "sample-phone.png"));
		}
	}

	@Test
	void singleInstanceSaysSoAndPlaysBothCallers() {
		try (SingleInstance single = SingleInstance.start(sample.redis(), "distributed-lock.instance-name=C")) {
			browser.open(single.url());
			assertThat(browser.texts("#instances").get(0)).contains("runs alone");
			assertThat(browser.run("locked")).startsWith("The number is 70.");
			assertThat(browser.texts("#lanes .who")).containsExactly("C, caller 1", "C, caller 2");
			assertThat(browser.run("guarded")).startsWith("This scenario needs two instances.");
		}
	}

	private static void eventually(ThrowingRunnable assertion) {
		await().atMost(Browser.PATIENCE).untilAsserted(assertion);
	}

	/** Takes a lock of the scenarios, whose keys have the form {@code typed#run}. */
	private static Lease hold(int instance, String key) {
		return sample.bean(instance, LockTemplate.class).acquire(LockRequest.of(key).name("demo"));
	}

	/** Sends a step as another visitor's page would. */
	private static CompletableFuture<HttpResponse<String>> step(String method, int instance, String step, String key,
			String run) {
		return send(method, "%s/demo/%s&key=%s&run=%s&caller=%d".formatted(sample.url(instance), step,
				URLEncoder.encode(key, StandardCharsets.UTF_8), run, instance + 1));
	}

	/** Returns each row of the timeline as its instance and state. */
	private static List<String> events() {
		List<String> cells = browser.texts("#events .who, #events .state");
		return IntStream.range(0, cells.size() / 2)
			.mapToObj((row) -> cells.get(2 * row) + " " + cells.get(2 * row + 1))
			.toList();
	}

}
