package dev.distlock;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

import dev.distlock.support.Docs;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** The manual says nothing that the code does not. */
class DocsTests {

	@Test
	void everyJavaExampleIsPartOfATestOrOfTheSample() throws IOException {
		String compiled = squeezed(read(Path.of("src/test")) + read(Path.of("../sample-app/src")));
		try (Stream<Path> pages = Files.list(Path.of("../docs"))) {
			List<String> examples = Stream.concat(pages, Stream.of(Path.of("../README.md")))
				.filter((page) -> page.toString().endsWith(".md"))
				.flatMap((page) -> Docs.blocks(page.toString(), "java").stream())
				.toList();
			assertThat(examples).isNotEmpty().filteredOn((example) -> !compiled.contains(squeezed(example))).isEmpty();
		}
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

}
