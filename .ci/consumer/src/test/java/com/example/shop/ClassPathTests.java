package com.example.shop;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;

import org.springframework.core.SpringVersion;

import static org.assertj.core.api.Assertions.assertThat;

/** The application chooses its Spring, and the starter adds no other. */
class ClassPathTests {

	private static final String BOOT = System.getProperty("consumer.boot");

	@Test
	void springIsOfOneLine() {
		assertThat(versions("org/springframework/boot")).containsExactly(BOOT);
		assertThat(versions("org/springframework")).containsExactly(SpringVersion.getVersion());
		assertThat(versions("org/springframework/data")).isNotEmpty()
			.allMatch((version) -> version.charAt(0) == BOOT.charAt(0));
	}

	@Test
	void optionalLibrariesAreNotBroughtIn() {
		assertThat(versions("io/projectreactor/tools")).isEmpty();
		assertThat(versions("net/javacrumbs/shedlock")).isEmpty();
		if ("plain".equals(System.getProperty("consumer.variant"))) {
			assertThat(versions("org/springframework/integration")).isEmpty();
			assertThat(System.getProperty("java.class.path")).doesNotContain("spring-web", "jakarta.servlet");
		}
		if (!"mongodb".equals(System.getProperty("consumer.variant"))) {
			assertThat(versions("org/mongodb")).isEmpty();
			assertThat(System.getProperty("java.class.path")).doesNotContain("lock-store-mongodb");
		}
		assertThat(versions("jedis".equals(System.getProperty("consumer.variant")) ? "io/lettuce" : "redis/clients"))
			.isEmpty();
	}

	/**
	 * A jar of the local repository is at group/artifact/version/name.jar. Spring Data
	 * MongoDB is left out, since its versions are numbered apart from its siblings'.
	 */
	private static List<String> versions(String group) {
		return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
			.filter((entry) -> entry.endsWith(".jar") && !entry.contains("spring-data-mongodb"))
			.map((jar) -> Path.of(jar).getParent())
			.filter((version) -> version.getParent().getParent().endsWith(group))
			.map((version) -> version.getFileName().toString())
			.distinct()
			.toList();
	}

}
