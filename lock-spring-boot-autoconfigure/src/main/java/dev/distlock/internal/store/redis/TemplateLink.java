package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConnection;
import org.springframework.data.redis.core.StringRedisTemplate;

/**
 * Sends through a private {@link StringRedisTemplate}, on a thread of its owner's choice.
 */
final class TemplateLink implements Link {

	private final StringRedisTemplate template;

	private final Sender sender;

	TemplateLink(Supplier<RedisConnection> connections, Sender sender) {
		this.template = new StringRedisTemplate(new PrivateFactory(connections));
		// Saves a proxy for every script.
		this.template.setExposeConnection(true);
		this.sender = sender;
	}

	@Override
	public CompletableFuture<Boolean> setIfAbsent(String key, String value, Duration expiry) {
		return this.sender
			.send(() -> Objects.requireNonNull(this.template.opsForValue().setIfAbsent(key, value, expiry)));
	}

	@Override
	public CompletableFuture<String> run(Script script, List<String> keys, String... arguments) {
		return this.sender
			.send(() -> Objects.requireNonNull(this.template.execute(script.lua(), keys, (Object[]) arguments)));
	}

	@Override
	public void close() {
		this.sender.close();
	}

	/** Runs a blocking call within the command timeout. */
	interface Sender {

		<T> CompletableFuture<T> send(Supplier<T> call);

		default void close() {
		}

	}

	/**
	 * Spring binds a MULTI or a pipeline to the thread and the factory object, so a
	 * factory object of our own never joins one.
	 */
	private record PrivateFactory(Supplier<RedisConnection> connections) implements RedisConnectionFactory {

		@Override
		public RedisConnection getConnection() {
			return this.connections.get();
		}

		@Override
		public RedisClusterConnection getClusterConnection() {
			throw new UnsupportedOperationException();
		}

		@Override
		public RedisSentinelConnection getSentinelConnection() {
			throw new UnsupportedOperationException();
		}

		@Override
		public boolean getConvertPipelineAndTxResults() {
			return false;
		}

		@Override
		public @Nullable DataAccessException translateExceptionIfPossible(RuntimeException ex) {
			return null;
		}

	}

}
