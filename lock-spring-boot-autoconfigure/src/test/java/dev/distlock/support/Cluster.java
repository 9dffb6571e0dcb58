package dev.distlock.support;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import redis.clients.jedis.Jedis;

import org.springframework.data.redis.connection.ClusterSlotHashUtil;

import static dev.distlock.support.Rig.eventually;

/** A Cluster of three masters, each with or without a replica. */
public final class Cluster implements Topology {

	private static final int SLOTS_EACH = 5462;

	private final List<RedisServer> masters = new ArrayList<>();

	private final List<RedisServer> replicas = new ArrayList<>();

	public Cluster(boolean withReplicas) {
		for (int i = 0; i < 3; i++) {
			int[] slots = IntStream.range(i * SLOTS_EACH, Math.min((i + 1) * SLOTS_EACH, 16_384)).toArray();
			this.masters.add(newNode());
			this.masters.get(i).call((redis) -> redis.clusterAddSlots(slots));
			if (withReplicas) {
				this.replicas.add(newNode());
			}
		}
		nodes().forEach((node) -> nodes()
			.forEach((other) -> node.call((redis) -> redis.clusterMeet("127.0.0.1", other.port()))));
		eventually().until(
				() -> nodes().stream().allMatch((node) -> node.call(Jedis::clusterInfo).contains("cluster_state:ok")));
		for (int i = 0; i < this.replicas.size(); i++) {
			RedisServer replica = this.replicas.get(i);
			RedisServer master = this.masters.get(i);
			eventually().ignoreExceptions()
				.until(() -> replica.call((redis) -> redis.clusterReplicate(id(master))) != null);
		}
		for (int i = 0; i < this.replicas.size(); i++) {
			RedisServer master = this.masters.get(i);
			String key = keyOn(master);
			eventually().until(() -> master.confirmingReplicas(1, key) == 1
					&& master.call(Jedis::clusterNodes).split("slave", -1).length == 4);
		}
	}

	private static RedisServer newNode() {
		return new RedisServer("cluster-enabled yes", "cluster-node-timeout 2500", "repl-diskless-sync-delay 0",
				"cluster-require-full-coverage no");
	}

	private static String id(RedisServer node) {
		return node.call(Jedis::clusterMyId);
	}

	private String keyOn(RedisServer master) {
		return IntStream.range(0, 100)
			.mapToObj((i) -> "probe" + i)
			.filter((key) -> masterOf(key).equals(master))
			.findFirst()
			.orElseThrow();
	}

	public List<RedisServer> nodes() {
		return Stream.concat(this.masters.stream(), this.replicas.stream()).toList();
	}

	/** Returns the master that had the key's slot at the start. */
	public RedisServer masterOf(String key) {
		return this.masters.get(ClusterSlotHashUtil.calculateSlot(key) / SLOTS_EACH);
	}

	/** Opens the key's slot for a move to another master. */
	public Migration migrate(String key) {
		RedisServer source = masterOf(key);
		RedisServer target = this.masters.get((this.masters.indexOf(source) + 1) % 3);
		int slot = ClusterSlotHashUtil.calculateSlot(key);
		target.call((redis) -> redis.clusterSetSlotImporting(slot, id(source)));
		source.call((redis) -> redis.clusterSetSlotMigrating(slot, id(target)));
		return new Migration(slot, source, target);
	}

	@Override
	public List<String> settings() {
		return List.of("spring.data.redis.cluster.nodes=" + RedisServer.addresses(this.masters));
	}

	@Override
	public List<Jedis> connectToMasters() {
		return this.masters.stream().map(RedisServer::connect).toList();
	}

	@Override
	public void close() {
		nodes().forEach(RedisServer::close);
	}

	public record Migration(int slot, RedisServer source, RedisServer target) {

		public void moveKeys() {
			for (String key : this.source.call((redis) -> redis.clusterGetKeysInSlot(this.slot, 100))) {
				this.source.call((redis) -> redis.migrate("127.0.0.1", this.target.port(), key, 0, 5000));
			}
		}

		public void finish() {
			moveKeys();
			this.target.call((redis) -> redis.clusterSetSlotNode(this.slot, id(this.target)));
			this.source.call((redis) -> redis.clusterSetSlotNode(this.slot, id(this.target)));
		}

	}

}
