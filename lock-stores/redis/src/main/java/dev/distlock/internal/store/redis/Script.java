package dev.distlock.internal.store.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/**
 * The Lua scripts. Each joins some files, of which the last describes its keys, arguments
 * and replies.
 */
@SuppressWarnings("ImmutableEnumChecker")
enum Script {

	PROBE("probe"), REPLICAS("replicas"), POST("post"), REPORTS("reports"), TAKE("take"), READY("hold-id", "ready"),

	RENEW("hold-id", "holders", "renew"), SWAP("hold-id", "holders", "swap"),

	FENCE("hold-id", "holders", "counter", "fence"), COUNT("hold-id", "holders", "counter", "count"),

	SHARE("hold-id", "holders", "capacity", "queue", "share"),

	JOIN("hold-id", "holders", "capacity", "queue", "counter", "join"),

	RELEASE("uncontended", "hold-id", "holders", "capacity", "queue", "turns", "release"),

	INSPECT("hold-id", "holders", "capacity", "queue", "inspect"),

	EVICT("hold-id", "holders", "capacity", "queue", "turns", "evict", "release"), WRITE_JOB("newer", "post"),
	READ_JOBS("jobs");

	private final RedisScript<String> lua;

	private final RedisScript<String> unqueued;

	private final RedisScript<String> each;

	Script(String... files) {
		String source = read(Stream.of(files));
		this.lua = load(source);
		this.unqueued = load(read(Stream.of(files)
			.filter((file) -> !file.equals("uncontended"))
			.map((file) -> file.equals("queue") ? "unqueued" : file)));
		this.each = load("local function once(KEYS, ARGV)\n" + source + "end\n" + read(Stream.of("each")));
	}

	private static String read(Stream<String> files) {
		return files.map((file) -> {
			try {
				return new ClassPathResource(file + ".lua", Script.class).getContentAsString(StandardCharsets.UTF_8);
			}
			catch (IOException ex) {
				throw new UncheckedIOException(ex);
			}
		}).collect(Collectors.joining());
	}

	private static RedisScript<String> load(String source) {
		return new Loaded(source, RedisScript.of(source).getSha1());
	}

	RedisScript<String> lua() {
		return this.lua;
	}

	/** Returns the form that needs only the lock's own key. */
	RedisScript<String> unqueued() {
		return this.unqueued;
	}

	/** Returns the form that runs for several locks, as {@code each.lua} describes. */
	RedisScript<String> each() {
		return this.each;
	}

	/**
	 * Whether the reply says that the script wrote something that a holder relies on,
	 * which replicas must therefore confirm.
	 */
	boolean grants(String reply) {
		return switch (this) {
			case TAKE, JOIN, RENEW, FENCE, COUNT, SWAP, SHARE, WRITE_JOB ->
				!reply.equals("no") && !reply.startsWith("busy");
			case PROBE, REPLICAS, POST, REPORTS, READY, RELEASE, INSPECT, EVICT, READ_JOBS -> false;
		};
	}

	/** As {@link #grants}, for the form that runs for several locks. */
	boolean grantsAny(String replies) {
		return replies.lines().anyMatch((reply) -> !reply.isEmpty() && grants(reply));
	}

	/** Spring's own implementation takes a lock on every read of the digest. */
	private record Loaded(String getScriptAsString, String getSha1) implements RedisScript<String> {

		@Override
		public Class<String> getResultType() {
			return String.class;
		}

	}

}
