package dev.distlock.internal.jobs;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Digests;

/**
 * Says which job a record is of.
 *
 * @param id the same on every instance for the same keys, method and schedule
 * @param lock the lock's name or method
 * @param key the first of its keys
 */
record JobName(String id, String lock, String key, String method, Schedule schedule) {

	static final String RUN_KEY = "~job:";

	static JobName of(LockPlan plan, String method, Schedule schedule) {
		String identity = Stream.concat(Stream.of(method, schedule.identity()), plan.keys().stream())
			.map((part) -> URLEncoder.encode(part, StandardCharsets.UTF_8))
			.collect(Collectors.joining(" "));
		return new JobName(Digests.sha256(identity).substring(0, 32), plan.options().label(), plan.keys().get(0),
				method, schedule);
	}

	/**
	 * Returns the key that an instance holds from before its claim until after its end.
	 */
	String runKey() {
		return RUN_KEY + this.id;
	}

}
