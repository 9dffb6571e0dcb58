package dev.distlock;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.support.Docs;
import org.junit.jupiter.api.Test;

import org.springframework.boot.context.properties.bind.DataObjectPropertyName;

import static org.assertj.core.api.Assertions.assertThat;

/** The manual says nothing that the code does not. */
class DocsTests {

	private static final Pattern LINK = Pattern.compile("]\\((?![a-z]+:)([^)]+)\\)");

	@Test
	void everyJavaExampleIsPartOfATestOrOfTheSample() throws IOException {
		String compiled = squeezed(read(Path.of("src/test")) + read(Path.of("../sample-app/src")));
		List<String> examples = Docs.pages().stream().flatMap((page) -> Docs.blocks(page, "java").stream()).toList();
		assertThat(examples).isNotEmpty().filteredOn((example) -> !compiled.contains(squeezed(example))).isEmpty();
	}

	@Test
	void everyRelativeLinkAndAnchorResolves() {
		List<Link> links = Docs.pages()
			.stream()
			.flatMap((page) -> LINK.matcher(prose(page)).results().map((link) -> new Link(page, link.group(1))))
			.toList();
		assertThat(links).isNotEmpty().filteredOn((link) -> !link.resolves()).isEmpty();
	}

	@Test
	void linkToAMissingPageOrHeadingDoesNotResolve() {
		assertThat(new Link("../README.md", "docs/recipes.md#http-409").resolves()).isTrue();
		assertThat(new Link("../README.md", "recipes.md").resolves()).isFalse();
		assertThat(new Link("recipes.md", "#http-410").resolves()).isFalse();
	}

	@Test
	void readmeLeadsToEveryPageForUsersInOneStep() {
		assertThat(usersPages()).isNotEmpty()
			.allSatisfy((page) -> assertThat(Docs.page("../README.md")).contains("](docs/" + page + ")"));
	}

	@Test
	void pagesForUsersStayShort() {
		assertThat(Stream.concat(Stream.of("../README.md"), usersPages().stream())
			.mapToInt((page) -> Docs.page(page).split("\\s+", -1).length)
			.sum()).as("words, with those of examples and tables").isLessThanOrEqualTo(17_000);
	}

	private static List<String> usersPages() {
		return Docs.pages().stream().filter((page) -> !page.contains("/")).toList();
	}

	@Test
	void tableOfAttributesHasExactlyThoseOfTheAnnotation() {
		String page = Docs.page("annotation.md");
		Stream<String> firstColumn = page.substring(page.indexOf("## Attributes"), page.indexOf("## Keys"))
			.lines()
			.filter((line) -> line.startsWith("| `"))
			.map((row) -> row.split("\\|", -1)[1]);
		assertThat(firstColumn.flatMap(DocsTests::namesIn)).containsExactlyInAnyOrderElementsOf(
				Stream.of(DistributedLock.class.getDeclaredMethods()).map(Method::getName).toList());
	}

	/** {@code SettingsTests} checks the other rows, which Spring Boot's metadata has. */
	@Test
	void rowForOneNameHasExactlyTheSettingsOfAName() throws ClassNotFoundException {
		Class<?> named = Class.forName("dev.distlock.internal.autoconfigure.DistributedLockProperties$Named");
		assertThat(Docs.page("settings.md")
			.lines()
			.filter((line) -> line.startsWith("| `locks.<name>"))
			.flatMap((row) -> namesIn(row.substring(row.indexOf("For one name")))))
			.containsExactlyInAnyOrderElementsOf(Stream.of(named.getRecordComponents())
				.map((setting) -> DataObjectPropertyName.toDashedForm(setting.getName()))
				.toList());
	}

	private static Stream<String> namesIn(String text) {
		return Pattern.compile("`([^`]+)`").matcher(text).results().map((name) -> name.group(1));
	}

	private static String prose(String page) {
		return Docs.page(page).replaceAll("(?s)```.*?```", "");
	}

	/** Returns the anchors that GitHub gives the page's headings. */
	private static Stream<String> anchors(String page) {
		return prose(page).lines()
			.filter((line) -> line.matches("#+ .*"))
			.map((heading) -> heading.replaceAll("^#+ |[^\\p{L}\\p{N} _-]", "")
				.replace(' ', '-')
				.toLowerCase(Locale.ROOT));
	}

	@Test
	void designNamesOnlyClassesThatExist() throws IOException {
		String code = read(Path.of("src")) + read(Path.of("../lock-core/src")) + read(Path.of("../lock-stores"));
		Set<String> known = Pattern.compile("(?:class |interface |record |import [\\w.]+\\.)(\\w+)")
			.matcher(code)
			.results()
			.map((name) -> name.group(1))
			.collect(Collectors.toSet());
		assertThat(Pattern.compile("`([A-Z][a-z]\\w+)")
			.matcher(Docs.page("maintainers/design.md") + Docs.page("maintainers/design-stores.md"))
			.results()
			.map((name) -> name.group(1))).isNotEmpty().filteredOn((name) -> !known.contains(name)).isEmpty();
	}

	private static String read(Path root) throws IOException {
		StringBuilder text = new StringBuilder();
		try (Stream<Path> files = Files.walk(root)) {
			for (Path file : files.filter((it) -> it.toString().endsWith(".java")).toList()) {
				text.append(Files.readString(file));
			}
		}
		return text.toString();
	}

	private static String squeezed(String code) {
		return code.replaceAll("\\s+", "");
	}

	private record Link(String page, String target) {

		boolean resolves() {
			String[] parts = this.target.split("#", 2);
			String file = parts[0].isEmpty() ? this.page : Path.of(this.page).resolveSibling(parts[0]).toString();
			return Files.exists(Path.of("..", "docs", file))
					&& (parts.length == 1 || anchors(file).anyMatch(parts[1]::equals));
		}

	}

}
