package dev.distlock.internal.store.redis;

import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.JedisCommands;

import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisPipelineException;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Makes links over the application's Jedis pools. */
final class JedisClient {

	private JedisClient() {
	}

	static boolean supports(RedisConnectionFactory factory) {
		return factory instanceof JedisConnectionFactory;
	}

	static boolean supports(RedisConnection connection) {
		return connection.getNativeConnection() instanceof JedisCommands;
	}

	/**
	 * Blocks until the subscription ends. Spring's own would answer a refusal with an
	 * UNSUBSCRIBE whose reply nobody reads, and so put every later reply on that pooled
	 * connection out of step.
	 * @param onSubscribed is given the action that ends it
	 */
	static void listen(RedisConnection connection, String channel, Consumer<Runnable> onSubscribed,
			Consumer<String> onMessage) {
		JedisPubSub subscription = new JedisPubSub() {

			@Override
			public void onSubscribe(String name, int count) {
				onSubscribed.accept(this::unsubscribe);
			}

			@Override
			public void onMessage(String name, String message) {
				onMessage.accept(message);
			}

		};
		if (connection.getNativeConnection() instanceof UnifiedJedis pooled) {
			pooled.subscribe(subscription, channel);
		}
		else {
			((Jedis) connection.getNativeConnection()).subscribe(subscription, channel);
		}
	}

	static Link link(RedisConnectionFactory factory, RedisOptions options) {
		JedisConnectionFactory jedis = (JedisConnectionFactory) factory;
		if (jedis.isRedisClusterAware()) {
			return new ClusterLink(Objects.requireNonNull(jedis.getClusterConfiguration()),
					(address, asking, heardOf) -> new PipelineLink(
							(key, commands) -> sendToNode(factory, address, key, commands, heardOf), options, asking));
		}
		return (options.acks() > 0) ? new PipelineLink((key, commands) -> send(factory, commands), options, false)
				: new TemplateLink(factory::getConnection, new PooledSender(options.commandTimeout()));
	}

	static RedisConnectionFactory factoryFor(RedisUrl node, Duration timeout, @Nullable RedisConnectionFactory like) {
		var client = JedisClientConfiguration.builder().connectTimeout(timeout).readTimeout(timeout);
		client.usePooling();
		if (node.tls()) {
			var tls = client.useSsl();
			if (like instanceof JedisConnectionFactory application) {
				application.getClientConfiguration().getSslSocketFactory().ifPresent(tls::sslSocketFactory);
				application.getClientConfiguration().getSslParameters().ifPresent(tls::sslParameters);
			}
		}
		JedisConnectionFactory factory = new JedisConnectionFactory(node.server(), client.build());
		factory.afterPropertiesSet();
		return factory;
	}

	/** Only a pipeline keeps one pooled connection for several commands. */
	private static List<Object> send(RedisConnectionFactory factory, List<List<String>> commands) {
		try (RedisConnection connection = factory.getConnection()) {
			connection.openPipeline();
			commands.forEach((command) -> connection.execute(command.get(0), arguments(command)));
			return new ArrayList<>(connection.closePipeline());
		}
		catch (RedisPipelineException ex) {
			// The write may have run although its WAIT was refused.
			if (ex.getPipelineResult().size() != commands.size()) {
				throw Failures.afterAWrite(Failures.ofCommand(ex));
			}
			return ex.getPipelineResult();
		}
	}

	private static List<Object> sendToNode(RedisConnectionFactory factory, String address, String key,
			List<List<String>> commands, Consumer<String> heardOf) {
		try (RedisConnection cluster = factory.getConnection();
				Connection node = borrow((UnifiedJedis) cluster.getNativeConnection(), address, key, heardOf)) {
			commands
				.forEach((command) -> node.sendCommand(Protocol.Command.valueOf(command.get(0)), arguments(command)));
			return node.getMany(commands.size());
		}
	}

	private static Connection borrow(UnifiedJedis cluster, String address, String key, Consumer<String> heardOf) {
		try {
			pools(cluster).keySet().forEach((known) -> heardOf.accept(known.toString()));
			if (!pools(cluster).containsKey(address)) {
				// Jedis learns of a new node by being redirected to it.
				cluster.type(key);
			}
			// A seed's address may be an alias, of which Jedis knows nothing.
			return (pools(cluster).get(address) instanceof ConnectionPool pool) ? pool.getResource()
					: (Connection) call(cluster,
							ClassUtils.getMethod(cluster.getClass(), "getConnectionFromSlot", int.class),
							KeyLayout.slot(key));
		}
		catch (RuntimeException ex) {
			throw Failures.ofConnecting(ex);
		}
	}

	private static Map<?, ?> pools(UnifiedJedis cluster) {
		return (Map<?, ?>) call(cluster, ClassUtils.getMethod(cluster.getClass(), "getClusterNodes"));
	}

	/** The Cluster classes of Jedis 6 and 8 have these methods but no type in common. */
	private static Object call(UnifiedJedis cluster, Method method, Object... arguments) {
		return Objects.requireNonNull(ReflectionUtils.invokeMethod(method, cluster, arguments));
	}

	private static byte[][] arguments(List<String> command) {
		return command.stream().skip(1).map((text) -> text.getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);
	}

}
