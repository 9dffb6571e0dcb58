package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import com.mongodb.client.MongoClients;
import dev.distlock.benchmarks.Contender.Role;
import dev.distlock.support.MongoBeans;
import dev.distlock.support.MongoServers;
import dev.distlock.support.Rig;
import net.javacrumbs.shedlock.provider.mongo.MongoLockProvider;

/** The race against ShedLock on a MongoDB replica set of three. */
final class MongoComparison {

	/** By the name under which each runs alone. */
	static final Map<String, Workload> WORKLOADS = new LinkedHashMap<>();

	static {
		SqlComparison.WORKLOADS.forEach((name, workload) -> WORKLOADS.put(name.replace("sql", "mongodb"), workload));
	}

	private MongoComparison() {
	}

	static void compare(Collection<Workload> workloads) throws Exception {
		Map<Workload, Map<Contender, Race.Result>> all = new LinkedHashMap<>();
		try (MongoServers servers = MongoServers.replicaSet(3, Duration.ofSeconds(10))) {
			for (Workload workload : workloads) {
				String uri = servers.newDatabase();
				Contender distlock = new Contender("distlock", Role.DEFAULT, (rig, port) -> Contender.connect(rig,
						Version.CURRENT, MongoBeans.settings(uri), List.of(MongoBeans.class)));
				Contender shedLock = ShedLock
					.on((rig) -> new MongoLockProvider(rig.own(MongoClients.create(uri)).getDatabase("shedlock")));
				try (Rig rig = new Rig()) {
					Map<Contender, Race.Result> results = new Race(rig, workload)
						.run(Comparison.chosen(List.of(distlock, shedLock)));
					Comparison.printOnDatabase("MongoDB: " + workload.name(), results);
					all.put(workload, results);
				}
			}
		}
		Comparison.printRatios(all);
	}

}
