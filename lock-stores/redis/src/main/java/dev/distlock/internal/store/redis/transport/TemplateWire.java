package dev.distlock.internal.store.redis.transport;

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

/** Sends through a private {@link StringRedisTemplate}, and blocks. It cannot WAIT. */
public final class TemplateWire implements Driver.Wire {

	private final StringRedisTemplate template;

	public TemplateWire(Supplier<RedisConnection> connections) {
		this.template = new StringRedisTemplate(new PrivateFactory(connections));
		// Saves a proxy for every script.
		this.template.setExposeConnection(true);
	}

	@Override
	public CompletableFuture<@Nullable String> send(Command command) {
		try {
			if (command instanceof Command.SetIfAbsent set) {
				Boolean taken = this.template.opsForValue().setIfAbsent(set.key(), set.value(), set.expiry());
				return CompletableFuture.completedFuture(Objects.requireNonNull(taken) ? "OK" : null);
			}
			Command.Eval eval = (Command.Eval) command;
			return CompletableFuture
				.completedFuture(this.template.execute(eval.script(), eval.keys(), eval.arguments().toArray()));
		}
		catch (RuntimeException ex) {
			return CompletableFuture.failedFuture(ex);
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
