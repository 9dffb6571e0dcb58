package dev.distlock.benchmarks;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Topology;

/** What options and further keys cost one caller where round trips dominate. */
final class LinkCost {

	private static final String PING = "PING";

	private static final String PLAIN = "plain";

	private LinkCost() {
	}

	static void run() throws Exception {
		try (Rig rig = new Rig()) {
			int port = rig.own(new DelayLine(rig.own(new RedisServer()).port())).port();
			int master = rig.own(new DelayLine(SafetyCost.replicated(rig).port())).port();
			LockTemplate locks = rig.start(Topology.standalone(port)).locks();
			LockTemplate acknowledged = rig.start(Topology.standalone(master)).locks();
			Map<String, Runnable> steps = new LinkedHashMap<>();
			steps.put(PING, rig.own(Contender.factory(rig, port).getConnection())::ping);
			steps.put(PLAIN, step(locks, LockRequest.of("plain")));
			steps.put("fenced", step(locks, LockRequest.of("fenced").fenced()));
			steps.put("with one replica", step(acknowledged, LockRequest.of("acknowledged")));
			steps.put("2 keys", step(locks, keys(2)));
			steps.put("200 keys", step(locks, keys(200)));
			// Seconds of warm-up, so that checks made in the background have ended too.
			Profile.takeTurns(steps, 10, Profile::micros);
			Map<String, Double> times = Profile.takeTurns(steps, 21, Profile::micros);
			double ping = Objects.requireNonNull(times.remove(PING));
			double plain = Objects.requireNonNull(times.get(PLAIN));
			Benchmarks.table(String.format(Locale.ROOT, "Lock and release where a PING takes %.2f ms", ping / 1000),
					"One caller", "ms", "Against the plain lock", "In round trips", "Round trips added");
			times.forEach((name, micros) -> Benchmarks.row("%s | %.2f | %.2f× | %.1f | %+.1f", name, micros / 1000,
					micros / plain, micros / ping, (micros - plain) / ping));
		}
	}

	private static LockRequest keys(int count) {
		List<String> keys = IntStream.range(0, count).mapToObj((number) -> number + "-of-" + count).toList();
		return LockRequest.of(keys);
	}

	private static Runnable step(LockTemplate locks, LockRequest request) {
		LockRequest patient = request.waitTime(Contender.WAIT);
		return () -> locks.executeWithoutResult(patient, (lease) -> {
		});
	}

}
