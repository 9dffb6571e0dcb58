package dev.distlock.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.chaos.Fault.Target;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Cluster;
import dev.distlock.support.MongoServers;
import dev.distlock.support.MongoServers.Member;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Sentinels;
import dev.distlock.support.SqlServer;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** The faults, by what they strike. Links are listed by contender, then by server. */
final class Faults {

	private static final Duration LEASE = Duration.ofMillis(Contender.LEASE_MILLIS);

	private Faults() {
	}

	static List<Fault> ofHolders() {
		return List.of(new Fault("kill holder", (target) -> target.contenders().killAndReplace(target.holder())),
				new Fault("freeze holder", Faults::freezeHolder),
				new Fault("freeze holder past its lease", Faults::freezeHolderPastItsLease));
	}

	static List<Fault> ofLinks(List<List<Relay>> links) {
		Function<Target, List<Relay>> holders = (target) -> links.get(target.holder());
		// Dealt twice: it shows an overlap only if a successor comes promptly.
		Fault delay = new Fault("delay link", (target) -> delayRepliesThenRequests(target, holders.apply(target)));
		return List.of(outage("cut link", holders, Relay::cut, Relay::heal, 0.2, 1.3),
				outage("silence link", holders, Relay::silence, Relay::heal, 0.2, 1.3), delay, delay);
	}

	static List<Fault> ofServer(RedisServer server) {
		return List
			.of(outage("freeze server", (target) -> List.of(server), RedisServer::freeze, RedisServer::thaw, 0.2, 1.3));
	}

	/** A short restart ends before the lease does, and so must keep the lock. */
	static List<Fault> ofDatabase(SqlServer server) {
		return List
			.of(outage("restart database", (target) -> List.of(server), SqlServer::crash, SqlServer::start, 0, 0.6));
	}

	static List<Fault> ofReplicaSet(MongoServers set) {
		return List.of(ofPrimary("kill primary", set, (target, primary) -> killAndRestart(set, primary)),
				ofPrimary("step down", set, (target, primary) -> primary.stepDown()),
				ofPrimary("stall primary past an election", set, (target, primary) -> {
					primary.freeze();
					set.primary(primary);
					primary.thaw();
				}), ofPrimary("kill primary that alone has its last writes", set, (target, primary) -> {
					List<Member> secondaries = set.secondaries();
					secondaries.forEach((secondary) -> secondary.setReplicating(false));
					target.contenders().goOn();
					target.last(0.5, 1.3);
					primary.kill();
					secondaries.forEach((secondary) -> secondary.setReplicating(true));
					killAndRestart(set, primary);
				}));
	}

	private static Fault ofPrimary(String name, MongoServers set, OnPrimary harm) {
		return new Fault(name, (target) -> {
			harm.strike(target, set.primary());
			set.awaitHealthy();
		});
	}

	private static void killAndRestart(MongoServers set, Member primary) {
		primary.kill();
		set.primary(primary);
		primary.start();
	}

	/** An application cannot start without its database. */
	static Fault onceAllHaveStarted(Fault fault) {
		return new Fault(fault.name(), (target) -> {
			target.contenders().checkVersions();
			fault.action().strike(target);
		});
	}

	/**
	 * The holder has read when Redis forgets it, and writes after its successor has read.
	 */
	static Fault flush(Sentinels sentinels) {
		return new Fault("flush", (target) -> {
			sentinels.master().call(Jedis::flushAll);
			target.contenders().hold((target.holder() + 1) % Contenders.COUNT, target.key());
		});
	}

	static List<Fault> ofFailovers(Sentinels sentinels) {
		return List.of(new Fault("fail over", (target) -> failOver(sentinels)),
				new Fault("planned failover", (target) -> {
					RedisServer old = sentinels.failOver();
					target.last(0.5, 1.3);
					sentinels.demote(old);
				}), new Fault("stall master past a failover", (target) -> {
					RedisServer old = sentinels.master();
					old.freeze();
					sentinels.awaitMasterOtherThan(old);
					old.thaw();
					target.last(0.5, 1.3);
					sentinels.demote(old);
				}));
	}

	static List<Fault> ofSentinels(Sentinels sentinels) {
		return List.of(new Fault("kill connections", (target) -> killConnections(target, sentinels.master())),
				// Too short for a failover.
				outage("freeze master", (target) -> List.of(sentinels.master()), RedisServer::freeze, RedisServer::thaw,
						0.2, 0.6),
				outage("freeze replica", (target) -> oneOrTwo(target, sentinels.replicas()), RedisServer::freeze,
						RedisServer::thaw, 0.2, 1.3));
	}

	static List<Fault> ofCluster(Cluster cluster) {
		Function<Target, RedisServer> master = (target) -> cluster.masterOf("lock:" + target.key());
		return List.of(new Fault("planned failover", (target) -> {
			cluster.failOver(master.apply(target));
			cluster.awaitHealthy();
		}), new Fault("stall master past a failover", (target) -> {
			RedisServer old = master.apply(target);
			old.freeze();
			cluster.awaitTakeOver(old);
			old.thaw();
			cluster.awaitHealthy();
		}), new Fault("migrate slot", (target) -> {
			Cluster.Migration migration = cluster.migrate("lock:" + target.key());
			target.contenders().goOn();
			target.last(0.2, 0.8);
			migration.moveKeys();
			target.last(0.2, 0.8);
			migration.finish();
			cluster.awaitOwnerOf("lock:" + target.key());
		}), new Fault("kill connections", (target) -> killConnections(target, master.apply(target))));
	}

	static List<Fault> ofNodes(List<RedisServer> nodes, List<List<Relay>> links) {
		Function<Target, List<RedisServer>> minority = (target) -> oneOrTwo(target, nodes);
		Function<Target, List<Relay>> linksToMinority = (target) -> minority.apply(target)
			.stream()
			.flatMap((node) -> links.stream().map((own) -> own.get(nodes.indexOf(node))))
			.toList();
		return List.of(outage("freeze nodes", minority, RedisServer::freeze, RedisServer::thaw, 0.2, 1.3),
				outage("cut off nodes", linksToMinority, Relay::cut, Relay::heal, 0.2, 1.3),
				// Redlock's own rule: a node that has lost its data stays out for a
				// lease.
				outage("kill nodes", minority, RedisServer::kill, RedisServer::start, 1.1, 1.4));
	}

	private static <T> Fault outage(String name, Function<Target, List<T>> choice, Consumer<T> harm, Consumer<T> heal,
			double leastLeases, double mostLeases) {
		return new Fault(name, (target) -> {
			List<T> victims = choice.apply(target);
			victims.forEach(harm);
			target.last(leastLeases, mostLeases);
			victims.forEach(heal);
		});
	}

	private static <T> List<T> oneOrTwo(Target target, List<T> all) {
		List<T> shuffled = new ArrayList<>(all);
		Collections.shuffle(shuffled, target.random());
		return shuffled.subList(0, target.random().nextInt(1, 3));
	}

	private static void freezeHolder(Target target) throws InterruptedException {
		ChildJvm holder = target.contenders().get(target.holder());
		holder.freeze();
		target.last(0.1, 0.6);
		holder.thaw();
	}

	/** The holder wakes, writes and releases while its successor is at work. */
	private static void freezeHolderPastItsLease(Target target) throws InterruptedException {
		ChildJvm holder = target.contenders().get(target.holder());
		holder.freeze();
		target.contenders().hold((target.holder() + 1) % Contenders.COUNT, target.key());
		holder.thaw();
		target.last(0.3, 0.5);
	}

	/**
	 * The last renewal to get through is answered late, so the key expires well before a
	 * lease has passed since that answer.
	 */
	private static void delayRepliesThenRequests(Target target, List<Relay> links) throws InterruptedException {
		Duration late = LEASE.dividedBy(4);
		links.forEach((link) -> link.delay(Duration.ZERO, late));
		target.last(0.45, 0.55);
		links.forEach((link) -> link.delay(LEASE.plus(late), late));
		target.last(1.3, 1.4);
		links.forEach((link) -> link.delay(Duration.ZERO, Duration.ZERO));
	}

	private static void failOver(Sentinels sentinels) {
		sentinels.awaitHealthy();
		RedisServer master = sentinels.master();
		master.kill();
		sentinels.awaitMasterOtherThan(master);
		sentinels.rejoin(master);
	}

	private static void killConnections(Target target, RedisServer master) throws InterruptedException {
		for (ClientType type : List.of(ClientType.NORMAL, ClientType.PUBSUB)) {
			master.call((redis) -> redis.clientKill(ClientKillParams.clientKillParams().type(type)));
		}
		target.last(0.2, 0.5);
	}

	private interface OnPrimary {

		void strike(Target target, Member primary) throws InterruptedException;

	}

}
