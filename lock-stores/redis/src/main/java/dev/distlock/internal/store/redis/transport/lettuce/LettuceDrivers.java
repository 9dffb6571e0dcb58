package dev.distlock.internal.store.redis.transport.lettuce;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Properties;

import dev.distlock.internal.store.redis.transport.Address;
import dev.distlock.internal.store.redis.transport.ClusterDriver;
import dev.distlock.internal.store.redis.transport.Driver;
import dev.distlock.internal.store.redis.transport.SentinelWatch;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.StringUtils;

/** Finds the servers behind a Lettuce factory. */
public final class LettuceDrivers {

	private LettuceDrivers() {
	}

	/** The client of a static master/replica factory has no address to connect to. */
	public static boolean supports(RedisConnectionFactory factory) {
		if (factory instanceof LettuceConnectionFactory lettuce && lettuce.isRunning()
				&& lettuce.getNativeClient() instanceof RedisClient client) {
			RedisURI uri = uriOf(client);
			return uri.getHost() != null || uri.getSocket() != null || !uri.getSentinels().isEmpty();
		}
		return factory instanceof LettuceConnectionFactory;
	}

	public static Driver open(RedisConnectionFactory factory, Duration timeout, Runnable moved) {
		LettuceConnectionFactory lettuce = (LettuceConnectionFactory) factory;
		AbstractRedisClient client = lettuce.getRequiredNativeClient();
		if (client instanceof RedisClusterClient cluster) {
			RedisURI seed = (RedisURI) ((Iterable<?>) read(cluster, "initialUris")).iterator().next();
			return new ClusterDriver(
					new Cluster(cluster, seed, cluster.getPartitions(), new Connector(lettuce, cluster, timeout)));
		}
		RedisURI uri = uriOf((RedisClient) client);
		Connector connector = new Connector(lettuce, client, timeout);
		if (uri.getSentinels().isEmpty()) {
			boolean mayBeAReplica = lettuce.getClientConfiguration().getReadFrom().isPresent();
			return new OneMaster(connector, new LettuceNode(connector,
					() -> mayBeAReplica ? masterOf(uri, connector) : connector.bounded(uri), false), null);
		}
		SentinelWatch sentinels = new SentinelWatch(uri.getSentinels(),
				(sentinel) -> new LettuceSentinel(connector, sentinel, uri.getSentinelMasterId()), timeout);
		LettuceNode node = new LettuceNode(connector, () -> connector.like(uri, sentinels.master()), false);
		sentinels.start(() -> {
			node.session.reset();
			moved.run();
		});
		return new OneMaster(connector, node, sentinels);
	}

	/**
	 * Returns a factory, not yet started, with the threads and TLS trust of the
	 * application's own.
	 */
	public static RedisConnectionFactory factoryFor(RedisStandaloneConfiguration server, boolean useTls,
			@Nullable RedisConnectionFactory like) {
		var client = LettuceClientConfiguration.builder();
		if (like instanceof LettuceConnectionFactory application) {
			application.getClientConfiguration().getClientResources().ifPresent(client::clientResources);
			application.getClientConfiguration().getClientOptions().ifPresent(client::clientOptions);
		}
		if (useTls) {
			client.useSsl();
		}
		return new LettuceConnectionFactory(server, client.build());
	}

	private static RedisURI uriOf(RedisClient client) {
		return (RedisURI) read(client, "redisURI");
	}

	/** A Lettuce client has no getter for its login, nor for its Sentinels. */
	private static Object read(AbstractRedisClient client, String field) {
		return Objects.requireNonNull(new DirectFieldAccessor(client).getPropertyValue(field));
	}

	/**
	 * With {@code read-from}, the configured host may be a replica. Lettuce finds its
	 * master in the same way.
	 */
	private static RedisURI masterOf(RedisURI uri, Connector connector) {
		try (var connection = connector.client.connect(connector.bounded(uri))) {
			Properties info = StringUtils.splitArrayElementsIntoProperties(
					connection.sync().info("replication").lines().toArray(String[]::new), ":");
			return (info == null || !info.containsKey("master_host")) ? connector.bounded(uri) : connector.like(uri,
					new Address(info.getProperty("master_host"), Integer.parseInt(info.getProperty("master_port"))));
		}
	}

	private record OneMaster(Connector connector, LettuceNode node,
			@Nullable SentinelWatch sentinels) implements Driver {

		@Override
		public Node nodeFor(String key) {
			return this.node;
		}

		@Override
		public boolean isCurrent() {
			return this.connector.isCurrent();
		}

		@Override
		public void close() {
			if (this.sentinels != null) {
				this.sentinels.close();
			}
			this.node.close();
			this.connector.close();
		}

	}

	/** The client updates the partitions in place. */
	private record Cluster(RedisClusterClient client, RedisURI seed, Partitions partitions,
			Connector connector) implements ClusterDriver.Client {

		@Override
		public @Nullable Address masterOf(int slot) {
			RedisClusterNode master = this.partitions.getMasterBySlot(slot);
			return (master != null) ? address(master) : null;
		}

		@Override
		public List<Address> nodes() {
			return this.partitions.stream().map(Cluster::address).toList();
		}

		private static Address address(RedisClusterNode node) {
			return new Address(node.getUri().getHost(), node.getUri().getPort());
		}

		@Override
		public void refresh() {
			this.client.refreshPartitions();
		}

		@Override
		public Driver.Node open(Address address, boolean asking) {
			return new LettuceNode(this.connector, () -> this.connector.like(this.seed, address), asking);
		}

		@Override
		public boolean isCurrent() {
			return this.connector.isCurrent();
		}

		@Override
		public void close() {
			this.connector.close();
		}

	}

}
