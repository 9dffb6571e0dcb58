package dev.distlock.sample;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

import static org.awaitility.Awaitility.await;

/** The page in a headless Chromium. */
final class Browser implements AutoCloseable {

	private final ChromeDriver driver;

	Browser() {
		ChromeOptions options = new ChromeOptions()
			.setBinary(installed("chromium", "chromium-browser", "google-chrome"))
			.addArguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
					"--disable-background-networking", "--disable-component-update", "--disable-sync",
					"--window-size=1100,1400");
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

	void typeKey(String key) {
		WebElement field = this.driver.findElement(By.id("key"));
		field.clear();
		field.sendKeys(key);
	}

	void click(String button) {
		this.driver.findElement(By.id(button)).click();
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

	/** Reads in one step, since the page redraws its timeline at any moment. */
	List<String> texts(String selector) {
		List<?> texts = (List<?>) this.driver
			.executeScript("return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)", selector);
		return texts.stream().map(String::valueOf).toList();
	}

	void screenshot(Path file) throws IOException {
		Files.write(file, this.driver.findElement(By.tagName("body")).getScreenshotAs(OutputType.BYTES));
	}

	private void awaitIdle() {
		await().atMost(Duration.ofSeconds(60)).until(() -> texts("button:disabled").isEmpty());
	}

	@Override
	public void close() {
		this.driver.quit();
	}

}
