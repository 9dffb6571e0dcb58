package dev.distlock.support;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.args.ClusterFailoverOption;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A master and its replicas on a {@link Network}, with three witnesses to replace it: the
 * Sentinels, or the masters of a Cluster. Their patience is how long they wait for a
 * silent master. It needs Linux and Redis 7.
 */
public abstract class Shard implements AutoCloseable {

	final Network network = new Network();

	final List<Host> all = new ArrayList<>();

	/** The master comes first. */
	final List<Host> servers = new ArrayList<>();

	final List<Host> witnesses = new ArrayList<>();

	public abstract List<String> settings();

	/** Asks for a planned failover. It may have to be asked again. */
	public abstract void failOver();

	public RedisServer firstMaster() {
		return this.servers.get(0).server();
	}

	public List<RedisServer> replicas() {
		return this.servers.stream().skip(1).map(Host::server).toList();
	}

	/** Returns the replica that has been promoted, if any. */
	public Optional<RedisServer> newMaster() {
		return replicas().stream().filter((replica) -> replica.call(Jedis::role).get(0).equals("master")).findFirst();
	}

	public boolean hasPromoted() {
		return newMaster().isPresent();
	}

	/** Delays the stream from the first master to its replicas. */
	public void lag(Duration time) {
		this.network.delay(firstMaster().port(), this.servers.stream().map(Host::address).toList(), time);
	}

	/**
	 * Leaves the master with one witness, with all of its replicas but one, and with the
	 * clients at {@link Network#BEHIND}.
	 */
	public void cutOffMaster() {
		List<Host> beside = new ArrayList<>(this.servers);
		beside.remove(1);
		beside.add(this.witnesses.get(0));
		this.network.cutOff(Stream.concat(beside.stream().map(Host::address), Stream.of(Network.BEHIND)).toList());
	}

	public void heal() {
		this.network.heal();
	}

	/** The lines may name the ports at which others reach it, as $PORT and $BUS. */
	Host start(List<String> arguments, String... lines) {
		String address = this.network.newHost();
		int port = Processes.freePort();
		int announced = this.network.expose(address, port);
		int bus = this.network.expose(address, port + 10_000);
		List<String> configuration = Stream.of(lines)
			.map((line) -> line.replace("$PORT", "" + announced).replace("$BUS", "" + bus))
			.toList();
		Host host = new Host(new RedisServer(port,
				Rig.with(configuration, "bind-source-addr " + address, "repl-diskless-sync-delay 0"), arguments),
				address, announced, bus);
		this.all.add(host);
		return host;
	}

	public void awaitReplicas() {
		eventually().until(() -> firstMaster().confirmingReplicas(replicas().size(), "{key}") == replicas().size());
	}

	static String addresses(List<Host> hosts) {
		return hosts.stream().map((host) -> "127.0.0.1:" + host.port()).collect(Collectors.joining(","));
	}

	@Override
	public void close() throws Exception {
		this.all.forEach((host) -> host.server().close());
		this.network.close();
	}

	record Host(RedisServer server, String address, int port, int bus) {
	}

	public static final class WithSentinels extends Shard {

		public WithSentinels(int replicas, long patienceMillis) {
			String[] announced = { "replica-announce-ip 127.0.0.1", "replica-announce-port $PORT" };
			Host master = start(List.of(), announced);
			this.servers.add(master);
			for (int i = 0; i < replicas; i++) {
				this.servers.add(start(List.of("--replicaof", "127.0.0.1", "" + master.port()), announced));
			}
			awaitReplicas();
			for (int i = 0; i < 3; i++) {
				this.witnesses
					.add(start(List.of("--sentinel"), "sentinel monitor locks 127.0.0.1 " + master.port() + " 2",
							"sentinel down-after-milliseconds locks " + patienceMillis,
							"sentinel failover-timeout locks " + 3 * patienceMillis, "sentinel announce-ip 127.0.0.1",
							"sentinel announce-port $PORT"));
			}
			eventually().until(() -> this.witnesses.stream()
				.map((sentinel) -> sentinel.server().call((redis) -> redis.sentinelMaster("locks")))
				.allMatch((view) -> view.get("num-slaves").equals("" + replicas)
						&& view.get("num-other-sentinels").equals("2")));
		}

		@Override
		public List<String> settings() {
			return List.of("spring.data.redis.sentinel.master=locks",
					"spring.data.redis.sentinel.nodes=" + addresses(this.witnesses));
		}

		@Override
		public void failOver() {
			this.witnesses.get(0).server().call((redis) -> redis.sentinelFailover("locks"));
		}

	}

	/** The other two masters have three slots between them, and no replica. */
	public static final class InACluster extends Shard {

		public InACluster(int replicas, long patienceMillis) {
			for (int i = 0; i < 3 + replicas; i++) {
				Host node = start(List.of(), "cluster-enabled yes", "cluster-node-timeout " + patienceMillis,
						"cluster-allow-replica-migration no", "cluster-announce-ip 127.0.0.1",
						"cluster-announce-port $PORT", "cluster-announce-bus-port $BUS");
				if (i < 3) {
					int[] slots = (i == 0) ? IntStream.range(3, 16_384).toArray()
							: IntStream.range(2 * i - 2, i + 1).toArray();
					node.server().call((redis) -> redis.clusterAddSlots(slots));
					node.server().call((redis) -> redis.clusterSetConfigEpoch(this.all.size()));
					this.witnesses.add(node);
				}
				if (i == 0 || i >= 3) {
					this.servers.add(node);
				}
			}
			// A replica that has met itself can believe its own old message, and turn
			// master.
			for (Host node : this.all) {
				this.all.stream()
					.filter((other) -> !other.equals(node))
					.forEach((other) -> node.server()
						.call((redis) -> redis.sendCommand(Protocol.Command.CLUSTER, "MEET", "127.0.0.1",
								"" + other.port(), "" + other.bus())));
			}
			String master = firstMaster().call(Jedis::clusterMyId);
			replicas().forEach((replica) -> eventually().ignoreExceptions()
				.until(() -> replica.call((redis) -> redis.clusterReplicate(master)) != null));
			eventually().untilAsserted(() -> assertThat(this.all).map(Host::server).allSatisfy((node) -> {
				assertThat(node.call(Jedis::clusterNodes).lines()).filteredOn((line) -> line.contains("slave"))
					.hasSize(replicas);
				assertThat(node.call(Jedis::clusterInfo)).contains("cluster_state:ok");
			}));
			awaitReplicas();
		}

		@Override
		public List<String> settings() {
			return List.of("spring.data.redis.timeout=2s",
					"spring.data.redis.cluster.nodes=" + addresses(this.witnesses));
		}

		/** Without force, a replica first catches up, and nothing can be lost. */
		@Override
		public void failOver() {
			replicas().get(0).call((redis) -> redis.clusterFailover(ClusterFailoverOption.FORCE));
		}

	}

}
