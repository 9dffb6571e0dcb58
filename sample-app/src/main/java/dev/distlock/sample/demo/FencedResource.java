package dev.distlock.sample.demo;

import java.time.Duration;
import java.util.List;

import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.stereotype.Component;

/** Stands in for a database row. It knows nothing of locks, and only compares tokens. */
@Component
class FencedResource {

	private static final RedisScript<Boolean> WRITE = RedisScript.of(new ClassPathResource("fenced-write.lua"),
			Boolean.class);

	/** Far longer than any holder here stalls. A real resource never forgets a token. */
	private static final Duration KEPT = Duration.ofHours(1);

	private final StringRedisTemplate redis;

	FencedResource(StringRedisTemplate redis) {
		this.redis = redis;
	}

	/** Returns false, and changes nothing, if a higher token has written. */
	boolean write(String key, long token, String value) {
		return Boolean.TRUE.equals(this.redis.execute(WRITE, List.of(row(key)), Long.toString(token), value,
				Long.toString(KEPT.toSeconds())));
	}

	String read(String key) {
		String value = this.redis.<String, String>opsForHash().get(row(key), "value");
		return (value != null) ? value : "";
	}

	private static String row(String key) {
		return "sample:fenced:" + key;
	}

}
