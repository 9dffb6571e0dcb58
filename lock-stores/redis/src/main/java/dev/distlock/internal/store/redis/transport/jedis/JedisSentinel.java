package dev.distlock.internal.store.redis.transport.jedis;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

import dev.distlock.internal.store.redis.transport.Address;
import dev.distlock.internal.store.redis.transport.SentinelView;
import dev.distlock.internal.store.redis.transport.SentinelWatch;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.exceptions.JedisDataException;

import org.springframework.data.redis.connection.RedisConfiguration.SentinelConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ReflectionUtils;

/** A connection of our own to one Sentinel, with the application's login and TLS. */
final class JedisSentinel implements SentinelWatch.Link {

	private final Jedis sentinel;

	private final String name;

	private JedisSentinel(RedisNode node, JedisClientConfig login, String name, Duration timeout) {
		this.sentinel = new Jedis(new HostAndPort(node.getHost(), Objects.requireNonNull(node.getPort())), login);
		this.sentinel.getConnection().setSoTimeout(JedisNode.millis(timeout));
		this.name = name;
	}

	static SentinelWatch watchAll(JedisConnectionFactory factory, Duration timeout) {
		SentinelConfiguration sentinels = Objects.requireNonNull(factory.getSentinelConfiguration());
		String name = Objects.requireNonNull(Objects.requireNonNull(sentinels.getMaster()).getName());
		// The factory's public methods reach only the first Sentinel that answers, so
		// we take its login and connect to each ourselves.
		Method create = Objects.requireNonNull(ReflectionUtils.findMethod(JedisConnectionFactory.class,
				"createSentinelClientConfig", SentinelConfiguration.class));
		ReflectionUtils.makeAccessible(create);
		var login = (JedisClientConfig) Objects
			.requireNonNull(ReflectionUtils.invokeMethod(create, factory, sentinels));
		return new SentinelWatch(sentinels.getSentinels(), (node) -> new JedisSentinel(node, login, name, timeout),
				timeout);
	}

	@Override
	public SentinelView ask() {
		long askedAt = System.nanoTime();
		Map<String, String> master = unlessRefused(() -> this.sentinel.sentinelMaster(this.name), Map.of());
		List<Map<String, String>> peers = unlessRefused(() -> this.sentinel.sentinelSentinels(this.name), List.of());
		List<String> address = Objects.requireNonNull(this.sentinel.sentinelGetMasterAddrByName(this.name),
				"Sentinel knows no such master");
		return new SentinelView(askedAt, master, peers, new Address(address.get(0), Integer.parseInt(address.get(1))));
	}

	private static <T> T unlessRefused(Supplier<T> question, T empty) {
		try {
			return question.get();
		}
		catch (JedisDataException refused) {
			return empty;
		}
	}

	@Override
	public void close() {
		this.sentinel.close();
	}

}
