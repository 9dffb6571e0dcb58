package dev.distlock.support;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisRedirectionException;

import org.springframework.data.redis.connection.ClusterSlotHashUtil;

import static dev.distlock.support.Rig.eventually;

/** A Cluster of three masters, each with or without a replica. */
public final class Cluster implements Topology {

	private static final int SLOTS_EACH = 5462;

	private final List<RedisServer> masters = new ArrayList<>();

	private final List<RedisServer> replicas = new ArrayList<>();

	/** By slot, how often it has gone on to the next master. */
	private final Map<Integer, Integer> moves = new HashMap<>();

	/** Each node gets these extra lines of configuration. */
	public Cluster(boolean withReplicas, String... configuration) {
		for (int i = 0; i < 3; i++) {
			int[] slots = IntStream.range(i * SLOTS_EACH, Math.min((i + 1) * SLOTS_EACH, 16_384)).toArray();
			this.masters.add(newNode(configuration));
			this.masters.get(i).call((redis) -> redis.clusterAddSlots(slots));
			if (withReplicas) {
				this.replicas.add(newNode(configuration));
			}
		}
		nodes().forEach((node) -> nodes().stream()
			.filter((other) -> !other.equals(node))
			.forEach((other) -> node.call((redis) -> redis.clusterMeet("127.0.0.1", other.port()))));
		eventually().until(
				() -> nodes().stream().allMatch((node) -> node.call(Jedis::clusterInfo).contains("cluster_state:ok")));
		for (int i = 0; i < this.replicas.size(); i++) {
			RedisServer replica = this.replicas.get(i);
			RedisServer master = this.masters.get(i);
			eventually().ignoreExceptions()
				.until(() -> replica.call((redis) -> redis.clusterReplicate(id(master))) != null);
		}
		if (withReplicas) {
			awaitHealthy();
		}
	}

	private static RedisServer newNode(String... configuration) {
		return new RedisServer(Rig.with(List.of(configuration), "cluster-enabled yes", "cluster-node-timeout 2500",
				"repl-diskless-sync-delay 0", "cluster-require-full-coverage no", "cluster-allow-replica-migration no"),
				List.of());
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

	/** Returns the master of the key's slot, as far as this fixture has moved it. */
	public RedisServer masterOf(String key) {
		int slot = ClusterSlotHashUtil.calculateSlot(key);
		return this.masters.get((slot / SLOTS_EACH + this.moves.getOrDefault(slot, 0)) % 3);
	}

	public RedisServer replicaOf(RedisServer master) {
		return this.replicas.get(this.masters.indexOf(master));
	}

	/** Has the master's replica take over, as an operator would. */
	public void failOver(RedisServer master) {
		RedisServer replica = replicaOf(master);
		eventually().pollInterval(Duration.ofMillis(500))
			.ignoreExceptions()
			.until(() -> isMaster(replica) || replica.call(Jedis::clusterFailover) == null);
		awaitTakeOver(master);
	}

	/** Waits until the master's replica has taken its place. */
	public void awaitTakeOver(RedisServer master) {
		RedisServer replica = replicaOf(master);
		eventually().until(() -> isMaster(replica));
		int shard = this.masters.indexOf(master);
		this.masters.set(shard, replica);
		this.replicas.set(shard, master);
	}

	/** Waits until every node has heard where the key's slot went. */
	public void awaitOwnerOf(String key) {
		RedisServer master = masterOf(key);
		eventually().until(() -> nodes().stream().allMatch((node) -> {
			try (Jedis redis = node.connect()) {
				redis.exists(key);
				return node.equals(master);
			}
			catch (JedisRedirectionException moved) {
				return moved.getTargetNode().getPort() == master.port();
			}
		}));
	}

	private static boolean isMaster(RedisServer node) {
		return node.call(Jedis::role).get(0).equals("master");
	}

	/** Waits until each replica is in step, and every node knows the roles. */
	public void awaitHealthy() {
		for (RedisServer master : this.masters) {
			String key = keyOn(master);
			eventually().until(() -> master.confirmingReplicas(1, key) == 1);
		}
		eventually().until(() -> nodes().stream()
			.map((node) -> node.call(Jedis::clusterNodes))
			.allMatch((view) -> !view.contains("fail") && this.replicas.stream()
				.allMatch((replica) -> view.lines()
					.anyMatch((line) -> line.contains(":" + replica.port() + "@") && line.contains("slave")))));
	}

	/** Opens the key's slot for a move to another master. */
	public Migration migrate(String key) {
		RedisServer source = masterOf(key);
		RedisServer target = this.masters.get((this.masters.indexOf(source) + 1) % 3);
		int slot = ClusterSlotHashUtil.calculateSlot(key);
		target.call((redis) -> redis.clusterSetSlotImporting(slot, id(source)));
		source.call((redis) -> redis.clusterSetSlotMigrating(slot, id(target)));
		this.moves.merge(slot, 1, Integer::sum);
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
