package dev.distlock.chaos;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.chaos.Event.Kind;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The chaos run. System properties: {@code chaos.mode} (one or more of {@code single},
 * {@code sentinel}, {@code cluster}, {@code redlock}, {@code postgresql}, {@code mariadb}
 * and {@code mongodb}, with commas; all by default), {@code chaos.duration} (such as
 * {@code 10m}), {@code chaos.seed} and {@code chaos.released} (see {@link Versions}).
 */
@Slow
@EnabledOnOs(value = OS.LINUX, disabledReason = "The histories need one clock for all JVMs")
class ChaosTests {

	static Stream<Mode> modes() {
		String modes = System.getProperty("chaos.mode");
		return (modes != null)
				? Stream.of(modes.toUpperCase(Locale.ROOT).replace('-', '_').split(",", -1)).map(Mode::valueOf)
				: Stream.of(Mode.values());
	}

	// The duration is the user's to choose, and every wait within it has its own limit.
	@Timeout(value = 7, unit = TimeUnit.DAYS)
	@ParameterizedTest
	@MethodSource("modes")
	void eachModeKeepsItsPromisesThroughFaults(Mode mode, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
			throws Exception {
		Duration duration = Nemesis.duration();
		long seed = Nemesis.seed();
		String run = "Chaos " + mode + ", seed " + seed;
		System.out.println(run + ": histories in " + directory);
		try (Rig rig = new Rig()) {
			int resourcePort = rig.own(new RedisServer()).port();
			Mode.Deployment deployment = mode.deploy(rig);
			Versions versions = Versions.fromSystemProperty();
			Contenders contenders = rig
				.own(new Contenders(Contender.class, deployment.settings(), versions, resourcePort, directory, seed));
			contenders.checkVersions();
			contenders.awaitService();

			long start = System.nanoTime();
			Map<String, Integer> faults = Nemesis.run(deployment.faults(), contenders, duration, seed);
			long calmAt = System.nanoTime();
			contenders.awaitService();

			// Again, since a fault has replaced a contender.
			contenders.checkVersions();
			List<Event> events = contenders.stop();
			Resource resource = rig.own(new Resource(resourcePort));
			History history = new History(events,
					Contender.KEYS.stream().collect(Collectors.toMap((key) -> key, resource::tally)), calmAt);
			List<String> violations = Checker.check(history);
			System.out.printf(
					"%s: %d s, %d acquisitions, %d losses, %d fenced off, %d busy, %d unavailable, "
							+ "%d violations, %d faults %s%n",
					run, TimeUnit.NANOSECONDS.toSeconds(calmAt - start), history.acquisitions(),
					history.count(Kind.LOST), history.count(Kind.FENCED_OFF), history.count(Kind.BUSY),
					history.count(Kind.UNAVAILABLE), violations.size(),
					faults.values().stream().mapToInt(Integer::intValue).sum(), faults);
			assertThat(violations).as(run).isEmpty();
			versions.checkContention(history);
		}
	}

}
