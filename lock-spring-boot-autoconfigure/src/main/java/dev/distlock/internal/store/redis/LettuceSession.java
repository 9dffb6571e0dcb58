package dev.distlock.internal.store.redis;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

import dev.distlock.internal.store.StoreException;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;

/**
 * One connection of our own, from the application's Lettuce client. It is closed when it
 * drops: left to reconnect, Lettuce would send unanswered commands again, and a repeated
 * release would look like a lost lock.
 */
final class LettuceSession implements RedisConnectionStateListener {

	private final StatefulRedisConnection<byte[], byte[]> connection;

	private final RedisOptions options;

	private final boolean asking;

	private final AtomicBoolean closed = new AtomicBoolean();

	private volatile long lastReply = System.nanoTime();

	private volatile CompletableFuture<Long> lastWait = CompletableFuture.completedFuture(0L);

	LettuceSession(StatefulRedisConnection<byte[], byte[]> connection, RedisOptions options, boolean asking) {
		this.connection = connection;
		this.options = options;
		this.asking = asking;
		connection.addListener(this);
	}

	StatefulConnection<byte[], byte[]> connection() {
		return this.connection;
	}

	CompletableFuture<Boolean> setIfAbsent(String key, String value, Duration expiry) {
		return commands().set(bytes(key), bytes(value), SetArgs.Builder.nx().px(expiry))
			.toCompletableFuture()
			.thenApply("OK"::equals);
	}

	CompletableFuture<String> run(Script script, List<String> keys, String... arguments) {
		byte[][] keyBytes = bytes(keys.stream());
		byte[][] argumentBytes = bytes(Stream.of(arguments));
		return commands().<byte[]>evalsha(script.lua().getSha1(), ScriptOutputType.VALUE, keyBytes, argumentBytes)
			.toCompletableFuture()
			.exceptionallyCompose((failure) -> Failures.says(failure, "NOSCRIPT")
					? commands().<byte[]>eval(script.lua().getScriptAsString(), ScriptOutputType.VALUE, keyBytes,
							argumentBytes)
					: CompletableFuture.<byte[]>failedFuture(failure))
			.thenApply((reply) -> new String(reply, StandardCharsets.UTF_8))
			.thenCompose((reply) -> this.options.mustConfirm(script, reply) ? confirm().thenApply((done) -> reply)
					: CompletableFuture.completedFuture(reply));
	}

	/**
	 * Replies come in order, so a WAIT that is still unanswered follows the write that
	 * was just answered, and covers it. Sharing it stalls the connection once, not per
	 * write.
	 */
	private CompletableFuture<?> confirm() {
		CompletableFuture<Long> wait = this.lastWait;
		if (wait.isDone()) {
			wait = this.connection.async()
				.waitForReplication(this.options.acks(), this.options.ackTimeout().toMillis())
				.toCompletableFuture();
			this.lastWait = wait;
		}
		return wait.exceptionally((failure) -> {
			throw Failures.afterAWrite(Failures.ofCommand(failure));
		}).thenAccept(this.options::checkConfirmed);
	}

	private RedisClusterAsyncCommands<byte[], byte[]> commands() {
		if (this.asking) {
			this.connection.async().asking();
		}
		return this.connection.async();
	}

	void answered() {
		this.lastReply = System.nanoTime();
	}

	/** A silent connection, or one to a demoted master, never heals by itself. */
	void failed(StoreException failure) {
		boolean silent = failure.kind() == StoreException.Kind.UNKNOWN
				&& System.nanoTime() - this.lastReply >= this.options.commandTimeout().toNanos();
		if (silent || String.valueOf(failure.getMessage()).contains("READONLY")) {
			close();
		}
	}

	boolean isOpen() {
		return !this.closed.get() && this.connection.isOpen();
	}

	@Override
	public void onRedisDisconnected(RedisChannelHandler<?, ?> dropped) {
		close();
	}

	void close() {
		if (this.closed.compareAndSet(false, true) && !((RedisChannelHandler<?, ?>) this.connection).isClosed()) {
			this.connection.closeAsync();
		}
	}

	private static byte[] bytes(String text) {
		return text.getBytes(StandardCharsets.UTF_8);
	}

	private static byte[][] bytes(Stream<String> texts) {
		return texts.map(LettuceSession::bytes).toArray(byte[][]::new);
	}

}
