package dev.distlock.sample;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

import static org.awaitility.Awaitility.await;

/** The page in a headless Chromium. */
final class Browser implements AutoCloseable {

	/** Only a test that fails waits this long. */
	static final Duration PATIENCE = Duration.ofSeconds(90);

	private final ChromeDriver driver;

	Browser() {
		ChromeOptions options = new ChromeOptions()
			.setBinary(installed("chromium", "chromium-browser", "google-chrome"))
			.addArguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
					"--disable-background-networking", "--disable-component-update", "--disable-sync",
					"--hide-scrollbars");
		// Chromium refuses to start its sandbox as root.
		if ("root".equals(System.getProperty("user.name"))) {
			options.addArguments("--no-sandbox");
		}
		// With both programs named, Selenium downloads neither.
		this.driver = new ChromeDriver(
				new ChromeDriverService.Builder().usingDriverExecutable(installed("chromedriver")).build(), options);
	}

	private static File installed(String... names) {
		return Stream.of(names)
			.map(LocalRedis::onPath)
			.flatMap(Optional::stream)
			.findFirst()
			.orElseThrow(() -> new IllegalStateException("The browser tests need " + names[0] + " on PATH"));
	}

	void open(String url) {
		this.driver.get(url);
		awaitIdle();
	}

	void reload() {
		this.driver.navigate().refresh();
		awaitIdle();
	}

	String key() {
		return this.driver.findElement(By.id("key")).getDomProperty("value");
	}

	void typeKey(String key) {
		WebElement field = this.driver.findElement(By.id("key"));
		field.clear();
		field.sendKeys(key);
	}

	void click(String button) {
		this.driver.findElement(By.id(button)).click();
	}

	void press(String button, Keys... keys) {
		this.driver.findElement(By.id(button)).sendKeys(keys);
	}

	/** Returns the id of the element that has the keyboard's focus. */
	String focused() {
		return strings("return [document.activeElement.id]").get(0);
	}

	/** Clicks a button, and returns the scenario's result. */
	String run(String button) {
		click(button);
		return result();
	}

	String result() {
		awaitIdle();
		return texts("#result").get(0);
	}

	/** Follows a link that opens a tab of its own, and returns that tab's text. */
	String readInNewTab(String link) {
		String page = this.driver.getWindowHandle();
		click(link);
		await().atMost(PATIENCE).until(() -> this.driver.getWindowHandles().size() == 2);
		this.driver.getWindowHandles()
			.stream()
			.filter((tab) -> !tab.equals(page))
			.forEach(this.driver.switchTo()::window);
		try {
			return await().atMost(PATIENCE).until(() -> String.join("", texts("body")), (text) -> !text.isBlank());
		}
		finally {
			this.driver.close();
			this.driver.switchTo().window(page);
		}
	}

	/** Has the page note the texts when they first appear, however briefly they stay. */
	Supplier<List<String>> watch(String selector) {
		this.driver.executeScript("""
				window.watched = [];
				new MutationObserver(() => {
					if (!watched.length) {
						watched = [...document.querySelectorAll(arguments[0])].map((it) => it.textContent);
					}
				}).observe(document.body, { childList: true, subtree: true })""", selector);
		return () -> strings("return watched");
	}

	/** Waits until the page has polled a path afresh, and drawn the answer. */
	void awaitAnswerFrom(String path) {
		this.driver.executeScript("performance.clearResourceTimings()");
		// The first may have been asked earlier; the third follows the second's drawing.
		await().atMost(PATIENCE)
			.until(() -> strings("return performance.getEntriesByType('resource').map((it) => it.name)").stream()
				.filter((url) -> url.contains(path))
				.count() >= 3);
	}

	/** Reads in one step, since the page redraws its timeline at any moment. */
	List<String> texts(String selector) {
		return strings("return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)", selector);
	}

	/** Returns the texts that have a word broken over two lines. */
	List<String> brokenWords(String selector) {
		return strings("""
				return [...document.querySelectorAll(arguments[0])].map((it) => it.firstChild)
					.filter((text) => text instanceof Text && [...text.data.matchAll(/\\w+/g)].some((word) => {
						const range = new Range();
						range.setStart(text, word.index);
						range.setEnd(text, word.index + word[0].length);
						return range.getClientRects().length > 1;
					})).map((text) => text.data)""", selector);
	}

	/**
	 * Tells whether all of an element is in the window, which needs no sideways scroll.
	 */
	boolean shows(String id) {
		return Boolean.TRUE.equals(this.driver.executeScript("""
				const box = document.getElementById(arguments[0]).getBoundingClientRect();
				const page = document.documentElement;
				return box.height > 0 && box.top >= 0 && box.bottom <= page.clientHeight
					&& page.scrollWidth <= page.clientWidth""", id));
	}

	private List<String> strings(String script, Object... arguments) {
		return ((List<?>) this.driver.executeScript(script, arguments)).stream().map(String::valueOf).toList();
	}

	/** Emulated, since a window cannot be as narrow as a phone. */
	void resize(int width, int height) {
		this.driver.executeCdpCommand("Emulation.setDeviceMetricsOverride",
				Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
	}

	void screenshot(Path file) throws IOException {
		Files.write(file, this.driver.getScreenshotAs(OutputType.BYTES));
	}

	private void awaitIdle() {
		await().atMost(PATIENCE).until(() -> texts("button[aria-disabled=true]").isEmpty());
	}

	@Override
	public void close() {
		this.driver.quit();
	}

}
