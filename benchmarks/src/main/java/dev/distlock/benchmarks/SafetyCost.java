package dev.distlock.benchmarks;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

import dev.distlock.LockRequest;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Rig;

/** What fencing, replica acknowledgement and Redlock cost one caller. */
final class SafetyCost {

	private SafetyCost() {
	}

	static void run() throws Exception {
		try (Rig rig = new Rig()) {
			RedisServer master = replicated(rig);
			String[] redlock = rig.own(new RedlockNodes()).settings().toArray(String[]::new);
			Map<Contender, Race.Result> results = new Race(rig, rig.own(new RedisServer()),
					new Workload("", 1, 1, false, false))
				.run(List.of(Contender.DISTLOCK, Contender.distlock("fenced", LockRequest::fenced),
						Contender.distlock("with one replica", UnaryOperator.identity(),
								"spring.data.redis.port=" + master.port()),
						Contender.distlock("Redlock, 5 nodes", UnaryOperator.identity(), redlock)));
			double plain = Objects.requireNonNull(results.get(Contender.DISTLOCK)).rate();
			Benchmarks.table("The price of safety", "One caller", "Locks/s", "Against the plain lock");
			results.forEach((contender, result) -> Benchmarks.row("%s | %,.0f | %.2f×", contender.name(), result.rate(),
					result.rate() / plain));
		}
	}

	/** Returns a master, once its replica confirms writes. */
	static RedisServer replicated(Rig rig) {
		RedisServer master = rig.own(new RedisServer("repl-diskless-sync-delay 0"));
		rig.own(new RedisServer("replicaof 127.0.0.1 " + master.port()));
		Rig.eventually().until(() -> master.call((it) -> {
			it.incr("writes");
			return it.waitReplicas(1, 200) == 1;
		}));
		return master;
	}

}
