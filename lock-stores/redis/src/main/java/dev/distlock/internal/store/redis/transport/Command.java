package dev.distlock.internal.store.redis.transport;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.core.script.RedisScript;

/** What is sent to Redis. */
public sealed interface Command {

	List<String> words();

	/** Replies with null if the key exists. */
	record SetIfAbsent(String key, String value, Duration expiry) implements Command {

		@Override
		public List<String> words() {
			return List.of("SET", this.key, this.value, "NX", "PX", Long.toString(this.expiry.toMillis()));
		}

	}

	/** Runs a script, by its digest or, for a server that lacks it, by its source. */
	record Eval(RedisScript<String> script, List<String> keys, List<String> arguments,
			boolean bySource) implements Command {

		@Override
		public List<String> words() {
			List<String> words = new ArrayList<>(this.bySource ? List.of("EVAL", this.script.getScriptAsString())
					: List.of("EVALSHA", this.script.getSha1()));
			words.add(Integer.toString(this.keys.size()));
			words.addAll(this.keys);
			words.addAll(this.arguments);
			return words;
		}

	}

	/** Replies with the number of replicas that have this connection's writes. */
	record Wait(int replicas, Duration timeout) implements Command {

		@Override
		public List<String> words() {
			// To Redis, 0 would mean for ever.
			long millis = Math.max(1, this.timeout.toMillis());
			return List.of("WAIT", Integer.toString(this.replicas), Long.toString(millis));
		}

		/** Null stands for a WAIT that failed. */
		boolean isMetBy(@Nullable String reply) {
			return reply != null && Integer.parseInt(reply) >= this.replicas;
		}

	}

}
