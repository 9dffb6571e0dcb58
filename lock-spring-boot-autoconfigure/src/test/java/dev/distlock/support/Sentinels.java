package dev.distlock.support;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

import static dev.distlock.support.Rig.eventually;

/** A master, two replicas and three Sentinels. */
public final class Sentinels implements Topology {

	private static final String NAME = "locks";

	private final List<RedisServer> servers = new ArrayList<>();

	private final List<RedisServer> sentinels = new ArrayList<>();

	/** The master and the replicas get these extra lines of configuration. */
	public Sentinels(String... configuration) {
		List<String> lines = Rig.with(List.of(configuration), "repl-diskless-sync-delay 0");
		RedisServer master = new RedisServer(lines, List.of());
		this.servers.add(master);
		for (int i = 0; i < 2; i++) {
			this.servers.add(new RedisServer(Rig.with(lines, "replicaof 127.0.0.1 " + master.port()), List.of()));
		}
		eventually().until(() -> hasBothReplicas(master));
		for (int i = 0; i < 3; i++) {
			this.sentinels.add(new RedisServer(
					List.of("sentinel monitor " + NAME + " 127.0.0.1 " + master.port() + " 2",
							"sentinel down-after-milliseconds " + NAME + " 1500",
							"sentinel failover-timeout " + NAME + " 4000", "sentinel parallel-syncs " + NAME + " 2"),
					List.of("--sentinel")));
		}
		awaitHealthy();
	}

	/** Returns the master that most Sentinels name. */
	public RedisServer master() {
		List<String> ports = this.sentinels.stream()
			.map((sentinel) -> sentinel.call((redis) -> redis.sentinelGetMasterAddrByName(NAME).get(1)))
			.sorted()
			.toList();
		return this.servers.stream()
			.filter((server) -> ports.get(1).equals("" + server.port()))
			.findFirst()
			.orElseThrow();
	}

	public List<RedisServer> replicas() {
		RedisServer master = master();
		return this.servers.stream().filter((server) -> !server.equals(master)).toList();
	}

	public void awaitMasterOtherThan(RedisServer old) {
		eventually().until(() -> !master().equals(old));
	}

	/**
	 * Asks for a planned failover, and returns the replaced master, which still takes
	 * writes.
	 */
	public RedisServer failOver() {
		awaitHealthy();
		RedisServer old = master();
		// Sentinel may accept it and then give up, so it is asked until it has happened.
		eventually().pollInterval(Duration.ofMillis(100))
			.ignoreExceptions()
			.until(() -> !master().equals(old)
					|| this.sentinels.get(0).call((redis) -> redis.sentinelFailover(NAME)) == null);
		return old;
	}

	/** Spares the ten seconds that Sentinel waits before it does the same. */
	public void demote(RedisServer old) {
		old.call((redis) -> redis.replicaof("127.0.0.1", master().port()));
		old.call((redis) -> redis.clientKill(new ClientKillParams().type(ClientType.NORMAL)));
		awaitHealthy();
	}

	public List<RedisServer> sentinels() {
		return this.sentinels;
	}

	/** Brings a killed server back, empty, as a replica. */
	public void rejoin(RedisServer killed) {
		killed.start("--replicaof", "127.0.0.1", Integer.toString(master().port()));
		awaitHealthy();
	}

	/** Waits until both replicas are in step, and each Sentinel knows all the others. */
	public void awaitHealthy() {
		eventually().until(() -> hasBothReplicas(master())
				&& this.sentinels.stream().allMatch((sentinel) -> sentinel.call((redis) -> {
					Map<String, String> view = redis.sentinelMaster(NAME);
					return view.get("flags").equals("master") && view.get("num-slaves").equals("2")
							&& view.get("num-other-sentinels").equals("2");
				})));
	}

	private static boolean hasBothReplicas(RedisServer master) {
		return master.confirmingReplicas(2, "probe") == 2;
	}

	@Override
	public List<String> settings() {
		return List.of("spring.data.redis.sentinel.master=" + NAME,
				"spring.data.redis.sentinel.nodes=" + RedisServer.addresses(this.sentinels));
	}

	@Override
	public List<Jedis> connectToMasters() {
		return master().connectToMasters();
	}

	@Override
	public void close() {
		this.sentinels.forEach(RedisServer::close);
		this.servers.forEach(RedisServer::close);
	}

}
