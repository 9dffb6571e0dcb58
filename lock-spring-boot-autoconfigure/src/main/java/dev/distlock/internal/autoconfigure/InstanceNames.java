package dev.distlock.internal.autoconfigure;

import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

import org.springframework.core.env.Environment;
import org.springframework.util.Assert;

/** An instance's name begins its hold ids, which must be one line of under 512 bytes. */
final class InstanceNames {

	private static final int MAX_LENGTH = 100;

	private static final Pattern UNFIT = Pattern.compile("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}]");

	private InstanceNames() {
	}

	/** Returns null for no name. */
	static @Nullable String checked(@Nullable String name) {
		if (name == null || name.isBlank()) {
			return null;
		}
		String stripped = name.strip();
		Assert.isTrue(stripped.codePointCount(0, stripped.length()) <= MAX_LENGTH && !UNFIT.matcher(stripped).find(),
				"instance-name must be at most 100 characters, with no control characters");
		return stripped;
	}

	/** The application's name is shortened if need be, and never refused. */
	static String byDefault(Environment environment) {
		String application = ofApplication(environment);
		// The JVM's own name is pid@host.
		String process = "/" + ManagementFactory.getRuntimeMXBean().getName();
		while ((application + process).getBytes(StandardCharsets.UTF_8).length > 4 * MAX_LENGTH
				&& !application.isEmpty()) {
			application = application.substring(0, application.offsetByCodePoints(application.length(), -1));
		}
		return application + process;
	}

	/**
	 * Returns the application's name, cut to fit a column of the commit guard's table.
	 */
	static String ofApplication(Environment environment) {
		String name = UNFIT.matcher(environment.getProperty("spring.application.name", "application"))
			.replaceAll(" ")
			.strip();
		return name.substring(0, name.offsetByCodePoints(0, Math.min(250, name.codePointCount(0, name.length()))));
	}

}
