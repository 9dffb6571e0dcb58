package dev.distlock.support;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import redis.clients.jedis.Jedis;

/** Five independent servers. */
public final class RedlockNodes implements Topology {

	private final List<RedisServer> nodes;

	public RedlockNodes(String... configuration) {
		this.nodes = Stream.generate(() -> new RedisServer(configuration)).limit(5).toList();
	}

	/** Returns the setting that lists these loopback ports as the nodes. */
	public static String setting(Stream<Integer> ports) {
		return ports.map((port) -> "redis://127.0.0.1:" + port)
			.collect(Collectors.joining(",", "distributed-lock.redlock.nodes=", ""));
	}

	public List<RedisServer> nodes() {
		return this.nodes;
	}

	@Override
	public List<String> settings() {
		return Rig.with(this.nodes.get(0).settings(), setting(this.nodes.stream().map(RedisServer::port)));
	}

	@Override
	public List<Jedis> connectToMasters() {
		return this.nodes.stream().map(RedisServer::connect).toList();
	}

	@Override
	public void close() {
		this.nodes.forEach(RedisServer::close);
	}

}
