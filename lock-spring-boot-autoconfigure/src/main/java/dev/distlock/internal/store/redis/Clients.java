package dev.distlock.internal.store.redis;

import java.time.Duration;

import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** Picks the code for a client, and loads none for a client that is absent. */
final class Clients {

	private static final boolean LETTUCE = ClassUtils.isPresent("io.lettuce.core.RedisClient",
			Clients.class.getClassLoader());

	private static final boolean JEDIS = ClassUtils.isPresent("redis.clients.jedis.Jedis",
			Clients.class.getClassLoader());

	private Clients() {
	}

	static Link link(RedisConnectionFactory factory, RedisOptions options) {
		if (LETTUCE && LettuceClient.supports(factory)) {
			return LettuceClient.link(factory, options);
		}
		if (JEDIS && JedisClient.supports(factory)) {
			return JedisClient.link(factory, options);
		}
		if (options.acks() > 0) {
			throw new IllegalArgumentException("distributed-lock.replicas.acks needs a Lettuce or Jedis factory for a "
					+ "standalone, Sentinel or Cluster Redis, since WAIT must follow the write on one connection. "
					+ "Mark such a factory with @LockRedis, or remove the setting");
		}
		return new TemplateLink(factory::getConnection, new PooledSender(options.commandTimeout()));
	}

	static boolean isJedis(RedisConnection connection) {
		return JEDIS && JedisClient.supports(connection);
	}

	/**
	 * Starts a factory with the client and TLS trust of the application's own, if any.
	 */
	static RedisConnectionFactory factoryFor(RedisUrl node, Duration timeout, @Nullable RedisConnectionFactory like) {
		boolean jedis = !LETTUCE || (JEDIS && like != null && JedisClient.supports(like));
		return jedis ? JedisClient.factoryFor(node, timeout, like) : LettuceClient.factoryFor(node, timeout, like);
	}

}
