package dev.distlock.internal.store.redis.transport.jedis;

import java.lang.reflect.Field;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

import dev.distlock.internal.store.redis.transport.Address;
import dev.distlock.internal.store.redis.transport.ClusterDriver;
import dev.distlock.internal.store.redis.transport.Driver;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.JedisCommands;
import redis.clients.jedis.providers.ClusterConnectionProvider;
import redis.clients.jedis.providers.ConnectionProvider;
import redis.clients.jedis.util.Pool;

import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ReflectionUtils;

/** Finds the pools behind a Jedis factory. */
public final class JedisDrivers {

	/** Jedis shows its slot map nowhere else. Spring Data Redis reads this field too. */
	private static final Field PROVIDER = field(UnifiedJedis.class, "provider");

	/** Neither a {@code Connection} nor a {@code Jedis} has a getter for its pool. */
	private static final Field POOL_OF_CONNECTION = field(Connection.class, "memberOf");

	private static final Field POOL_OF_JEDIS = field(Jedis.class, "dataSource");

	private JedisDrivers() {
	}

	private static Field field(Class<?> type, String name) {
		Field field = Objects.requireNonNull(ReflectionUtils.findField(type, name));
		ReflectionUtils.makeAccessible(field);
		return field;
	}

	public static boolean supports(RedisConnectionFactory factory) {
		return factory instanceof JedisConnectionFactory;
	}

	/** Whether some other factory lends Jedis's connections, as a decorator does. */
	public static boolean isBehind(RedisConnectionFactory factory) {
		try (RedisConnection connection = factory.getConnection()) {
			return connection.getNativeConnection() instanceof JedisCommands;
		}
	}

	public static Driver open(RedisConnectionFactory factory, Duration timeout, Runnable moved) {
		ConnectionProvider provider = providerOf(factory);
		if (provider instanceof ClusterConnectionProvider cluster) {
			return new ClusterDriver(new Cluster(factory, cluster, timeout));
		}
		JedisNode node = new JedisNode(() -> borrow(factory), timeout, false);
		if (factory instanceof JedisConnectionFactory jedis && jedis.isRedisSentinelAware()) {
			node.follow(JedisSentinel.watchAll(jedis, timeout), moved);
		}
		return node;
	}

	/**
	 * Returns a factory, not yet started, with the TLS trust of the application's own.
	 */
	public static RedisConnectionFactory factoryFor(RedisStandaloneConfiguration server, boolean useTls,
			Duration timeout, @Nullable RedisConnectionFactory like) {
		var client = JedisClientConfiguration.builder().connectTimeout(timeout).readTimeout(timeout);
		client.usePooling();
		if (useTls) {
			var tls = client.useSsl();
			if (like instanceof JedisConnectionFactory application) {
				application.getClientConfiguration().getSslSocketFactory().ifPresent(tls::sslSocketFactory);
				application.getClientConfiguration().getSslParameters().ifPresent(tls::sslParameters);
			}
		}
		JedisConnectionFactory factory = new JedisConnectionFactory(server, client.build());
		factory.setEarlyStartup(false);
		factory.afterPropertiesSet();
		return factory;
	}

	/**
	 * Spring Data Redis lends one connection before version 4.1, and the whole client
	 * since.
	 */
	private static JedisNode.Loan borrow(RedisConnectionFactory factory) {
		RedisConnection lent = factory.getConnection();
		if (lent.getNativeConnection() instanceof Jedis single) {
			return new JedisNode.Loan(single.getConnection(), (Pool<?>) ReflectionUtils.getField(POOL_OF_JEDIS, single),
					lent::close);
		}
		try (lent) {
			return loanOf(Objects.requireNonNull(providerOf(lent)).getConnection());
		}
	}

	private static JedisNode.Loan loanOf(Connection connection) {
		return new JedisNode.Loan(connection, (Pool<?>) ReflectionUtils.getField(POOL_OF_CONNECTION, connection),
				connection::close);
	}

	private static @Nullable ConnectionProvider providerOf(RedisConnectionFactory factory) {
		try (RedisConnection lent = factory.getConnection()) {
			return providerOf(lent);
		}
	}

	private static @Nullable ConnectionProvider providerOf(RedisConnection lent) {
		return (lent.getNativeConnection() instanceof UnifiedJedis client)
				? (ConnectionProvider) ReflectionUtils.getField(PROVIDER, client) : null;
	}

	private record Cluster(RedisConnectionFactory factory, ClusterConnectionProvider provider,
			Duration timeout) implements ClusterDriver.Client {

		@Override
		public @Nullable Address masterOf(int slot) {
			HostAndPort master = this.provider.getNode(slot);
			return (master != null) ? address(master) : null;
		}

		@Override
		public List<Address> nodes() {
			return this.provider.getNodes().keySet().stream().map((node) -> address(HostAndPort.from(node))).toList();
		}

		private static Address address(HostAndPort node) {
			return new Address(node.getHost(), node.getPort());
		}

		@Override
		public void refresh() {
			this.provider.renewSlotCache();
		}

		@Override
		public Driver.Node open(Address address, boolean asking) {
			HostAndPort node = new HostAndPort(address.host(), address.port());
			return new JedisNode(() -> loanOf(this.provider.getConnection(node)), this.timeout, asking);
		}

		@Override
		public boolean isCurrent() {
			try {
				return this.provider.equals(providerOf(this.factory));
			}
			catch (IllegalStateException stopped) {
				return false;
			}
		}

	}

}
