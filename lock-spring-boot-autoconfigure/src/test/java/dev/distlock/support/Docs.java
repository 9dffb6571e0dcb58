package dev.distlock.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The manual's own text, so that tests run what it says. */
public final class Docs {

	private Docs() {
	}

	public static String page(String name) {
		try {
			return Files.readString(Path.of("..", "docs", name));
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	/** Returns the page's code blocks in that language. */
	public static List<String> blocks(String name, String language) {
		return Pattern.compile("```" + language + "\n(.*?)\n```", Pattern.DOTALL)
			.matcher(page(name))
			.results()
			.map((block) -> block.group(1))
			.toList();
	}

}
