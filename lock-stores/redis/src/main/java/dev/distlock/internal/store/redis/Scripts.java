package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.redis.transport.Command;
import dev.distlock.internal.store.redis.transport.Failures;

import org.springframework.data.redis.core.script.RedisScript;

/** Sends each script to the master of its first key. */
final class Scripts {

	private final Connections connections;

	Scripts(Connections connections) {
		this.connections = connections;
	}

	static String millis(Duration time) {
		return Long.toString(time.toMillis());
	}

	CompletableFuture<String> run(Script script, List<String> keys, String... arguments) {
		return send(script, script.lua(), keys, List.of(arguments), false);
	}

	/**
	 * Runs a script whose keys are a lock and its companions. While their slot migrates,
	 * it runs on the lock alone, with no queue.
	 */
	CompletableFuture<String> withQueue(Script script, List<String> keys, List<String> arguments, boolean mayBlock) {
		return unlessMigrating(send(script, script.lua(), keys, arguments, mayBlock),
				() -> send(script, script.unqueued(), keys.subList(0, 1), arguments, false));
	}

	/** While a slot migrates, only a script with one key is sure to run. */
	static CompletableFuture<String> unlessMigrating(CompletableFuture<String> sent,
			Supplier<CompletableFuture<String>> otherwise) {
		return sent.exceptionallyCompose((failure) -> {
			String reply = Failures.replyIn(failure);
			return (reply.startsWith("TRYAGAIN") || reply.contains("non local key")) ? otherwise.get() : sent;
		});
	}

	/**
	 * Gives a script on several locks that reply if Redis refused to run it. Each lock's
	 * own command will then show the error. An error that may have followed the script,
	 * such as a proxy's, is no refusal.
	 */
	static CompletableFuture<String> ifRefused(CompletableFuture<String> sent, String reply) {
		return sent.exceptionallyCompose(
				(failure) -> (Failures.replyIn(failure).isEmpty() || StoreException.from(failure).mayHaveRun()) ? sent
						: CompletableFuture.completedFuture(reply));
	}

	/** Makes any failure count as "may have run", since an earlier command may have. */
	static <T> CompletableFuture<T> afterAWrite(CompletableFuture<T> sent) {
		return sent.exceptionally((failure) -> {
			throw Failures.afterAWrite(failure);
		});
	}

	CompletableFuture<String> send(Script script, RedisScript<String> form, List<String> keys, List<String> arguments,
			boolean mayBlock) {
		Predicate<String> grants = form.equals(script.each()) ? script::grantsAny : script::grants;
		return this.connections.current()
			.send(keys.get(0), new Command.Eval(form, keys, arguments, false), grants, mayBlock)
			.thenApply(Objects::requireNonNull);
	}

}
