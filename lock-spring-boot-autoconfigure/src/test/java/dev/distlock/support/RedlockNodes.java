package dev.distlock.support;

import java.util.List;
import java.util.stream.Stream;

import redis.clients.jedis.Jedis;

/** Five independent servers. */
public final class RedlockNodes implements Topology {

	private final List<RedisServer> nodes;

	public RedlockNodes(String... configuration) {
		this.nodes = Stream.generate(() -> new RedisServer(configuration)).limit(5).toList();
	}

	public List<RedisServer> nodes() {
		return this.nodes;
	}

	@Override
	public List<String> settings() {
		return Rig.with(this.nodes.get(0).settings(),
				"distributed-lock.redlock.nodes=" + RedisServer.addresses("redis://", this.nodes));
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
