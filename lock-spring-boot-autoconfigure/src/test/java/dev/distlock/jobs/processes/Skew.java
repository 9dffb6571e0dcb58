package dev.distlock.jobs.processes;

import java.io.File;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * How wrong an instance's clocks are.
 *
 * @param process how far every reading of the time of day is ahead, by libfaketime
 * @param scheduler how far the scheduler's {@code Clock} is ahead of that
 */
record Skew(Duration process, Duration scheduler) {

	static final Skew NONE = new Skew(Duration.ZERO, Duration.ZERO);

	static Skew ofProcess(Duration ahead) {
		return new Skew(ahead, Duration.ZERO);
	}

	static Skew ofScheduler(Duration ahead) {
		return new Skew(Duration.ZERO, ahead);
	}

	/** Without the last of these settings, libfaketime spoils the JVM's timed waits. */
	Map<String, String> environment() {
		return this.process.isZero() ? Map.of()
				: Map.of("LD_PRELOAD", libfaketime(), "LC_ALL", "C.UTF-8", "FAKETIME",
						String.format(Locale.ROOT, "%+.3f", this.process.toMillis() / 1000.0),
						"FAKETIME_DONT_FAKE_MONOTONIC", "1", "FAKETIME_FORCE_MONOTONIC_FIX", "0");
	}

	private static String libfaketime() {
		return Stream.of(Objects.requireNonNullElse(new File("/usr/lib").listFiles(), new File[0]))
			.map((architecture) -> new File(architecture, "faketime/libfaketimeMT.so.1"))
			.filter(File::exists)
			.findFirst()
			.orElseThrow(() -> new IllegalStateException("libfaketime is missing. Install Debian's libfaketime"))
			.getPath();
	}

}
