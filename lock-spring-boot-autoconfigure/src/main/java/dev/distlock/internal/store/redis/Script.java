package dev.distlock.internal.store.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The Lua scripts. Each file describes its own keys, arguments and replies. */
@SuppressWarnings("ImmutableEnumChecker")
enum Script {

	PROBE("probe"), JOIN("holders", "queue", "join"), RENEW("holders", "renew"),
	RELEASE("uncontended", "holders", "queue", "release"), FENCE("holders", "fence"),
	INSPECT("holders", "queue", "inspect"), EVICT("holders", "queue", "evict", "release");

	private final RedisScript<String> lua;

	Script(String... files) {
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
		this.lua = new Loaded(text.toString(), RedisScript.of(text.toString()).getSha1());
	}

	RedisScript<String> lua() {
		return this.lua;
	}

	boolean canGrant() {
		return this == JOIN || this == RENEW || this == FENCE;
	}

	/**
	 * Whether the script, with this reply, has written something that a holder relies on.
	 */
	boolean grants(String reply) {
		return canGrant() && !reply.equals("no") && !reply.startsWith("busy");
	}

	/** Spring's own implementation takes a lock on every read of the digest. */
	private record Loaded(String getScriptAsString, String getSha1) implements RedisScript<String> {

		@Override
		public Class<String> getResultType() {
			return String.class;
		}

	}

}
