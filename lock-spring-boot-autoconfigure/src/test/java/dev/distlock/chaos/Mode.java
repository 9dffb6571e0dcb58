package dev.distlock.chaos;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;

import dev.distlock.support.Cluster;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import dev.distlock.support.Sentinels;

/** A way to deploy the lock, with the faults that it must survive. */
enum Mode {

	SINGLE, SENTINEL, SENTINEL_ACKS, CLUSTER_ACKS, REDLOCK;

	/** Without acknowledgement, a failover may lose a lock. */
	boolean keepsLocks() {
		return this != SENTINEL;
	}

	Deployment deploy(Rig rig) {
		return switch (this) {
			case SINGLE -> single(rig);
			case SENTINEL -> sentinel(rig, 0);
			case SENTINEL_ACKS -> sentinel(rig, 2);
			case CLUSTER_ACKS -> cluster(rig);
			case REDLOCK -> redlock(rig);
		};
	}

	private static Deployment single(Rig rig) {
		RedisServer server = rig.own(new RedisServer(Versions.user(0)));
		List<List<Relay>> links = links(rig, List.of(server));
		return new Deployment((contender) -> links.get(contender).get(0).settings(),
				all(Faults.ofLinks(links), Faults.ofServer(server)));
	}

	/** Clients learn addresses from the Sentinels, so no relay can stand between. */
	private static Deployment sentinel(Rig rig, int acks) {
		Sentinels sentinels = rig.own(new Sentinels(Versions.user(acks)));
		return new Deployment((contender) -> Rig.with(sentinels.settings(), "distributed-lock.replicas.acks=" + acks),
				all(List.of(), Faults.ofSentinels(sentinels)));
	}

	private static Deployment cluster(Rig rig) {
		Cluster cluster = rig.own(new Cluster(true, Versions.user(1) + " +cluster +asking"));
		List<String> settings = Rig.with(cluster.settings(), "distributed-lock.replicas.acks=1",
				"spring.data.redis.timeout=2s");
		return new Deployment((contender) -> settings, all(List.of(), Faults.ofCluster(cluster)));
	}

	private static Deployment redlock(Rig rig) {
		RedlockNodes redlock = rig.own(new RedlockNodes(Versions.user(0)));
		List<List<Relay>> links = links(rig, redlock.nodes());
		return new Deployment(
				(contender) -> Rig.with(redlock.settings(),
						RedlockNodes.setting(links.get(contender).stream().map(Relay::port))),
				all(Faults.ofLinks(links), Faults.ofNodes(redlock.nodes(), links)));
	}

	private static List<List<Relay>> links(Rig rig, List<RedisServer> servers) {
		return Stream.generate(() -> servers.stream().map((server) -> rig.own(new Relay(server.port()))).toList())
			.limit(Contenders.COUNT)
			.toList();
	}

	private static List<Fault> all(List<Fault> ofLinks, List<Fault> ofServers) {
		return Stream.of(Faults.ofHolders(), ofLinks, ofServers).flatMap(List::stream).toList();
	}

	/** Each contender's settings, and what can go wrong. */
	record Deployment(IntFunction<List<String>> settings, List<Fault> faults) {
	}

}
