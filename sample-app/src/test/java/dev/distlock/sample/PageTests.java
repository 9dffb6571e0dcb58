package dev.distlock.sample;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Uses the page as a visitor does. */
@Tag("slow")
class PageTests {

	@AutoClose
	private static Browser browser;

	@AutoClose
	private static Launcher sample;

	@BeforeAll
	static void start() throws IOException {
		browser = new Browser();
		sample = Launcher.start("--sample.ports=0,0");
	}

	@BeforeEach
	void open() {
		browser.open(sample.url(0));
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
	void forgottenKeyLosesAnUpdateOnlyWithoutTheGuard() throws IOException {
		assertThat(browser.run("unguarded")).matches("The balance is 50\\..*lost.*");
		assertThat(events()).endsWith("A unlocked", "B waiting", "B holding", "B done", "A done");
		assertThat(browser.run("guarded")).startsWith("The balance is 70. A's commit was rolled back");
		assertThat(events()).containsExactly("A waiting", "A holding", "A unlocked", "B waiting", "B holding", "B done",
				"A refused", "A waiting", "A holding", "A done");
		assertThat(browser.texts("#events").get(0)).contains("the commit guard found");
		browser.screenshot(Path.of("target", "sample.png"));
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
	void badKeyIsExplained() {
		browser.typeKey(" ");
		assertThat(browser.run("locked")).isEqualTo("400: key: must not be blank");
		assertThat(browser.run("fencing")).isEqualTo("400: key: must not be blank");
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

	/** Returns each row of the timeline as its instance and state. */
	private static List<String> events() {
		List<String> cells = browser.texts("#events .who, #events .state");
		return IntStream.range(0, cells.size() / 2)
			.mapToObj((row) -> cells.get(2 * row) + " " + cells.get(2 * row + 1))
			.toList();
	}

}
