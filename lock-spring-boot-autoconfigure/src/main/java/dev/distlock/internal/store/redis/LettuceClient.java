package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.codec.ByteArrayCodec;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Makes links from the application's Lettuce client, and so with its TLS and login. */
final class LettuceClient {

	private LettuceClient() {
	}

	/** The client of a static master/replica factory has no address to connect to. */
	static boolean supports(RedisConnectionFactory factory) {
		return factory instanceof LettuceConnectionFactory && !(new DirectFieldAccessor(factory)
			.getPropertyValue("configuration") instanceof RedisStaticMasterReplicaConfiguration);
	}

	static Link link(RedisConnectionFactory factory, RedisOptions options) {
		LettuceConnectionFactory lettuce = (LettuceConnectionFactory) factory;
		if (lettuce.isClusterAware()) {
			return new ClusterLink(Objects.requireNonNull(lettuce.getClusterConfiguration()),
					new ClusterNodes(lettuce, options));
		}
		return new LettuceLink(() -> new LettuceSession(
				((RedisClient) lettuce.getRequiredNativeClient()).connect(ByteArrayCodec.INSTANCE), options, false),
				options.commandTimeout());
	}

	static RedisConnectionFactory factoryFor(RedisUrl node, Duration timeout, @Nullable RedisConnectionFactory like) {
		var client = LettuceClientConfiguration.builder().commandTimeout(timeout);
		if (like instanceof LettuceConnectionFactory application) {
			application.getClientConfiguration().getClientResources().ifPresent(client::clientResources);
			application.getClientConfiguration().getClientOptions().ifPresent(client::clientOptions);
		}
		if (node.tls()) {
			client.useSsl();
		}
		LettuceConnectionFactory factory = new LettuceConnectionFactory(node.server(), client.build());
		factory.start();
		return factory;
	}

	/** Connects to each node as to a single server, so that its faults stay its own. */
	private static final class ClusterNodes implements ClusterLink.Nodes {

		/** Has the login and the TLS settings, which the client shows nowhere else. */
		private final RedisURI seed;

		private final RedisClient client;

		private final RedisOptions options;

		ClusterNodes(LettuceConnectionFactory factory, RedisOptions options) {
			RedisClusterClient cluster = (RedisClusterClient) factory.getRequiredNativeClient();
			Iterable<?> seeds = (Iterable<?>) new DirectFieldAccessor(cluster).getPropertyValue("initialUris");
			this.seed = (RedisURI) Objects.requireNonNull(seeds).iterator().next();
			this.client = RedisClient.create(cluster.getResources());
			this.client.setOptions(cluster.getOptions());
			this.options = options;
		}

		@Override
		public Link open(String address, boolean asking, Consumer<String> heardOf) {
			int colon = address.lastIndexOf(':');
			return new LettuceLink(() -> {
				RedisURI uri = RedisURI.builder(this.seed)
					.withHost(address.substring(0, colon))
					.withPort(Integer.parseInt(address.substring(colon + 1)))
					.build();
				StatefulRedisConnection<byte[], byte[]> connection = this.client.connect(ByteArrayCodec.INSTANCE, uri);
				connection.async()
					.clusterNodes()
					.thenAccept((nodes) -> ClusterPartitionParser.parse(nodes)
						.forEach((node) -> heardOf.accept(node.getUri().getHost() + ":" + node.getUri().getPort())));
				return new LettuceSession(connection, this.options, asking);
			}, this.options.commandTimeout());
		}

		@Override
		public void close() {
			this.client.shutdownAsync(0, 0, TimeUnit.SECONDS);
		}

	}

}
