package dev.distlock.internal.store.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;

import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The Lua scripts. Each file describes its own keys, arguments and replies. */
@SuppressWarnings("ImmutableEnumChecker")
enum Script {

	PROBE("probe"), POST("post"), REPORTS("reports"), RENEW("token", "holders", "renew"),
	FENCE("token", "holders", "fence"), COUNT("token", "holders", "count"), SWAP("token", "holders", "swap"),
	SHARE("token", "holders", "capacity", "queue", "share"),

	JOIN("token", "holders", "capacity", "queue", "join"),
	RELEASE("uncontended", "token", "holders", "capacity", "queue", "release"),
	INSPECT("token", "holders", "capacity", "queue", "inspect"),
	EVICT("token", "holders", "capacity", "queue", "evict", "release");

	private final RedisScript<String> unqueued;

	private final RedisScript<String> lua;

	Script(String... files) {
		this.lua = load(List.of(files));
		this.unqueued = !List.of(files).contains("queue") ? this.lua
				: load(Stream.of(files)
					.filter((file) -> !file.equals("uncontended"))
					.map((file) -> file.equals("queue") ? "unqueued" : file)
					.toList());
	}

	private static RedisScript<String> load(List<String> files) {
		StringBuilder text = new StringBuilder();
		for (String file : files) {
			try {
				text.append(
						new ClassPathResource(file + ".lua", Script.class).getContentAsString(StandardCharsets.UTF_8));
			}
			catch (IOException ex) {
				throw new UncheckedIOException(ex);
			}
		}
		return new Loaded(text.toString(), RedisScript.of(text.toString()).getSha1());
	}

	RedisScript<String> lua() {
		return this.lua;
	}

	/** Returns the form that needs only the lock's own key. */
	RedisScript<String> unqueued() {
		return this.unqueued;
	}

	/**
	 * Whether the script, with this reply, has written something that a holder relies on.
	 */
	boolean grants(String reply) {
		return (this == JOIN || this == RENEW || this == FENCE || this == COUNT || this == SWAP || this == SHARE)
				&& !reply.equals("no") && !reply.startsWith("busy");
	}

	/** Spring's own implementation takes a lock on every read of the digest. */
	private record Loaded(String getScriptAsString, String getSha1) implements RedisScript<String> {

		@Override
		public Class<String> getResultType() {
			return String.class;
		}

	}

}
