package dev.distlock.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.util.Assert;

/** The manual's own text, so that tests run what it says. */
public final class Docs {

	private static final Path ROOT = Path.of("..", "docs");

	private static final Pattern ADDRESS = Pattern.compile("[^=]*\\.(host|port|url|nodes)(\\[\\d+])?=.*");

	private Docs() {
	}

	/**
	 * Returns the name of every page, relative to {@code docs}. The READMEs and the
	 * changelog are among them.
	 */
	public static List<String> pages() {
		try (Stream<Path> files = Files.walk(ROOT)) {
			return Stream
				.concat(Stream.of("../README.md", "../CHANGELOG.md", "../benchmarks/README.md"),
						files.map((file) -> ROOT.relativize(file).toString().replace('\\', '/')))
				.filter((name) -> name.endsWith(".md"))
				.toList();
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	public static String page(String name) {
		try {
			return Files.readString(ROOT.resolve(name));
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	/** Returns the page's code blocks in that language. */
	public static List<String> blocks(String name, String language) {
		return blocksIn(page(name), language);
	}

	/** Returns the first YAML block after that heading, as {@code name=value}. */
	public static List<String> settings(String name, String heading) {
		String page = page(name);
		int start = page.indexOf(heading + "\n");
		Assert.isTrue(start >= 0, () -> name + " has no heading " + heading);
		return properties(blocksIn(page.substring(start), "yaml").get(0)).entrySet()
			.stream()
			.map((setting) -> setting.getKey() + "=" + setting.getValue())
			.toList();
	}

	public static Map<String, String> properties(String yaml) {
		YamlPropertiesFactoryBean parser = new YamlPropertiesFactoryBean();
		parser.setResources(new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8)));
		Map<String, String> properties = new LinkedHashMap<>();
		parser.getObject().forEach((name, value) -> properties.put(name.toString(), value.toString()));
		return properties;
	}

	/** Replaces every address in the settings with those of a test's own servers. */
	public static List<String> on(Topology servers, List<String> settings) {
		return Stream.concat(settings.stream().filter(ADDRESS.asMatchPredicate().negate()), servers.settings().stream())
			.toList();
	}

	private static List<String> blocksIn(String text, String language) {
		return Pattern.compile("```" + language + "\n(.*?)\n```", Pattern.DOTALL)
			.matcher(text)
			.results()
			.map((block) -> block.group(1))
			.toList();
	}

}
