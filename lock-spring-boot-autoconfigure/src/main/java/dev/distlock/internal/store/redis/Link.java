package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Carries commands to Redis, out of reach of the application's MULTI, pipelines and
 * serializers. Futures behave as {@link dev.distlock.internal.store.LockExecutor} says.
 */
interface Link {

	CompletableFuture<Boolean> setIfAbsent(String key, String value, Duration expiry);

	CompletableFuture<String> run(Script script, List<String> keys, String... arguments);

	/** Returns a link that may send on the calling thread and block it. */
	default Link blocking() {
		return this;
	}

	default void close() {
	}

}
