package dev.distlock.chaos;

import java.nio.file.Path;
import java.util.List;

import dev.distlock.support.Rig;

/**
 * Which library each contender runs. With a released jar, the first contender runs that,
 * and the others run today's code with no more rights than the first release asked for.
 *
 * @param released null if all run today's code
 */
record Versions(Path released) {

	/**
	 * A copy, not the manual's line: it must go on working whatever that comes to say.
	 */
	private static final String SMALLEST_ACL = "user locks on >secret ~lock:* +ping +evalsha +eval +time +set +get "
			+ "+getrange +del +type +pttl +pexpire +pexpireat +hset +hget +hdel +hvals +zadd +zrem +zscore +zrange "
			+ "+zremrangebyscore";

	private static final Path TODAY = Path.of("target", "classes").toAbsolutePath();

	static Versions fromSystemProperty() {
		String jar = System.getProperty("chaos.released");
		return new Versions((jar != null) ? Path.of(jar).toAbsolutePath() : null);
	}

	/** In the configuration, so that a server has the user again after a restart. */
	static String user(int acks) {
		return SMALLEST_ACL + ((acks > 0) ? " +wait" : "");
	}

	Path library(int contender) {
		return (this.released != null && contender == 0) ? this.released : TODAY;
	}

	String classPath(int contender) {
		return System.getProperty("java.class.path").replace(TODAY.toString(), library(contender).toString());
	}

	List<String> loggedIn(int contender, List<String> settings) {
		if (this.released == null || contender == 0) {
			return settings;
		}
		return Rig.with(settings.stream().map((it) -> it.replace("redis://", "redis://locks:secret@")).toList(),
				"spring.data.redis.username=locks", "spring.data.redis.password=secret");
	}

}
