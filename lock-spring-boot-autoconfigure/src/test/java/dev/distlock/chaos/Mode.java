package dev.distlock.chaos;

import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;

import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Cluster;
import dev.distlock.support.MongoBeans;
import dev.distlock.support.MongoServers;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import dev.distlock.support.Sentinels;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;

/** A way to deploy the lock, with the faults that it must survive. */
enum Mode {

	SINGLE, SENTINEL, CLUSTER, REDLOCK, POSTGRESQL, MARIADB, MONGODB;

	boolean isSql() {
		return this == POSTGRESQL || this == MARIADB;
	}

	Deployment deploy(Rig rig) {
		return switch (this) {
			case SINGLE -> single(rig);
			case SENTINEL -> sentinel(rig);
			case CLUSTER -> cluster(rig);
			case REDLOCK -> redlock(rig);
			case POSTGRESQL, MARIADB -> sql(rig, Dialect.valueOf(name()));
			case MONGODB -> mongo(rig);
		};
	}

	private static Deployment single(Rig rig) {
		RedisServer server = rig.own(new RedisServer(Versions.USER));
		List<List<Relay>> links = links(rig, List.of(server.port()));
		return new Deployment((contender) -> links.get(contender).get(0).settings(),
				all(Faults.ofLinks(links), Faults.ofServer(server)));
	}

	/** Clients learn addresses from the Sentinels, so no relay can stand between. */
	private static Deployment sentinel(Rig rig) {
		Sentinels sentinels = rig.own(new Sentinels(Versions.USER + " +wait +info"));
		return new Deployment((contender) -> Versions.waitingFor(2, contender, sentinels.settings()),
				all(Faults.ofFailovers(sentinels), Faults.ofSentinels(sentinels)));
	}

	private static Deployment cluster(Rig rig) {
		Cluster cluster = rig.own(new Cluster(true, Versions.USER + " +wait +info +cluster +asking"));
		List<String> settings = Rig.with(cluster.settings(), "spring.data.redis.timeout=2s");
		return new Deployment((contender) -> Versions.waitingFor(1, contender, settings),
				all(List.of(), Faults.ofCluster(cluster)));
	}

	private static Deployment redlock(Rig rig) {
		RedlockNodes redlock = rig.own(new RedlockNodes(Versions.USER));
		List<List<Relay>> links = links(rig, redlock.nodes().stream().map(RedisServer::port).toList());
		return new Deployment(
				(contender) -> Rig.with(redlock.settings(),
						RedlockNodes.setting(links.get(contender).stream().map(Relay::port))),
				all(Faults.ofLinks(links), Faults.ofNodes(redlock.nodes(), links)));
	}

	private static Deployment sql(Rig rig, Dialect dialect) {
		SqlServer server = rig.own(new SqlServer(dialect));
		String url = server.newDatabase().url();
		List<List<Relay>> links = links(rig, List.of(server.port()));
		return new Deployment(
				(contender) -> new SqlDatabase(
						url.replace(":" + server.port(), ":" + links.get(contender).get(0).port()))
					.storeSettings(),
				all(Faults.ofLinks(links), Faults.ofDatabase(server)).stream()
					.map(Faults::onceAllHaveStarted)
					.toList());
	}

	/**
	 * The client's own defaults would lose locks. No relay can stand between here either.
	 */
	private static Deployment mongo(Rig rig) {
		MongoServers set = rig.own(MongoServers.replicaSet(3, Duration.ofSeconds(2)));
		List<String> settings = MongoBeans
			.settings(set.newDatabase() + "&w=1&readPreference=secondaryPreferred&heartbeatFrequencyMS=1000");
		return new Deployment((contender) -> settings, all(List.of(), Faults.ofReplicaSet(set)));
	}

	private static List<List<Relay>> links(Rig rig, List<Integer> ports) {
		return Stream.generate(() -> ports.stream().map((port) -> rig.own(new Relay(port))).toList())
			.limit(Contenders.COUNT)
			.toList();
	}

	private static List<Fault> all(List<Fault> some, List<Fault> more) {
		return Stream.of(Faults.ofHolders(), some, more).flatMap(List::stream).toList();
	}

	/** Each contender's settings, and what can go wrong. */
	record Deployment(IntFunction<List<String>> settings, List<Fault> faults) {
	}

}
