package dev.distlock.chaos;

import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.LockTemplate;
import dev.distlock.internal.store.jdbc.JdbcStore;
import dev.distlock.internal.store.redis.RedisLockExecutor;
import dev.distlock.support.Rig;
import dev.distlock.test.InMemoryLocks;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Which library each contender runs. With a released jar, the first contender runs that,
 * and the others run today's code with no more rights than the first release asked for.
 *
 * @param released null if all run today's code
 */
public record Versions(Path released) {

	/**
	 * A copy, not the manual's line: it must go on working whatever that comes to say. It
	 * goes in the configuration, so that a server has the user again after a restart.
	 */
	static final String USER = "user locks on >secret ~lock:* +ping +evalsha +eval +time +set +get "
			+ "+getrange +del +type +pttl +pexpire +pexpireat +hset +hget +hdel +hvals +zadd +zrem +zscore +zrange "
			+ "+zremrangebyscore";

	private static final Path TODAY = moduleOf(LockTemplate.class);

	/** The released jar takes the place of all these. */
	private static final List<Path> MODULES = List.of(TODAY, moduleOf(RedisLockExecutor.class),
			moduleOf(JdbcStore.class), moduleOf(InMemoryLocks.class));

	/** How a contender's name begins, and so the names of its attempts. */
	private static final String OLD = "released";

	private static final String NEW = "today";

	public static Versions fromSystemProperty() {
		String jar = System.getProperty("chaos.released");
		return new Versions((jar != null) ? Path.of(jar).toAbsolutePath() : null);
	}

	/** A released jar waits for replicas only if it is told their number. */
	static List<String> waitingFor(int replicas, int contender, List<String> settings) {
		return fromSystemProperty().isReleased(contender)
				? Rig.with(settings, "distributed-lock.replicas.acks=" + replicas) : settings;
	}

	boolean isReleased(int contender) {
		return this.released != null && contender == 0;
	}

	String name(int contender) {
		return isReleased(contender) ? OLD : NEW;
	}

	public Path library(int contender) {
		return isReleased(contender) ? this.released : TODAY;
	}

	public String classPath(int contender) {
		return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
			.map((entry) -> (isReleased(contender) && MODULES.contains(Path.of(entry))) ? this.released.toString()
					: entry)
			.distinct()
			.collect(Collectors.joining(File.pathSeparator));
	}

	private static Path moduleOf(Class<?> type) {
		return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
	}

	List<String> loggedIn(int contender, List<String> settings) {
		if (this.released == null || contender == 0) {
			return settings;
		}
		return Rig.with(settings.stream().map((it) -> it.replace("redis://", "redis://locks:secret@")).toList(),
				"spring.data.redis.username=locks", "spring.data.redis.password=secret");
	}

	/**
	 * Fails unless each version was kept out by the other. A history without overlaps
	 * proves nothing about two versions that never met.
	 */
	void checkContention(History history) {
		if (this.released != null) {
			long oldWaits = history.conflicts(OLD, NEW);
			long newWaits = history.conflicts(NEW, OLD);
			System.out.printf(
					"The released jar met today's holders %d times, and today's code met its holders %d times%n",
					oldWaits, newWaits);
			assertThat(oldWaits).as("the released jar's attempts on a key that today's code held").isPositive();
			assertThat(newWaits).as("today's attempts on a key that the released jar held").isPositive();
		}
	}

}
