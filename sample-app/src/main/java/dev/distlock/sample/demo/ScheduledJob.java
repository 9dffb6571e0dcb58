package dev.distlock.sample.demo;

import java.util.List;
import java.util.Map;
import java.util.Objects;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import org.jspecify.annotations.Nullable;

import org.springframework.data.domain.Range;
import org.springframework.data.redis.connection.RedisStreamCommands.XAddOptions;
import org.springframework.data.redis.core.StreamOperations;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;

/**
 * A job that every instance schedules. Its work is to note who ran it, in a Redis stream.
 */
@Service
class ScheduledJob {

	private static final String LOCK = "roll-call";

	private static final String KEY = "sample:ticks";

	private static final int MAX_TICKS = 6;

	private final LockAdmin admin;

	private final StreamOperations<String, String, String> stream;

	private final Instances instances;

	ScheduledJob(LockAdmin admin, StringRedisTemplate redis, Instances instances) {
		this.admin = admin;
		this.stream = redis.opsForStream();
		this.instances = instances;
	}

	@Scheduled(cron = "*/3 * * * * *")
	@DistributedLock(name = LOCK)
	public void run() {
		// During a run, the job's last run is this one.
		JobStatus.Run run = Objects.requireNonNull(Objects.requireNonNull(status()).lastRun());
		this.stream.add(KEY, Map.of("tick", run.tick().toString(), "instance", this.instances.name()),
				XAddOptions.maxlen(MAX_TICKS));
	}

	View view() {
		List<Tick> ticks = Objects.requireNonNull(this.stream.reverseRange(KEY, Range.unbounded()))
			.stream()
			.map((entry) -> Tick.of(entry.getValue()))
			.toList();
		return new View(status(), ticks);
	}

	private @Nullable JobStatus status() {
		return this.admin.jobs()
			.stream()
			.filter((job) -> job.scheduledHere() && job.lock().equals(LOCK))
			.findFirst()
			.orElse(null);
	}

	/**
	 * What the page shows.
	 *
	 * @param status null until Redis has a record of the job
	 * @param ticks newest first
	 */
	record View(@Nullable JobStatus status, List<Tick> ticks) {
	}

	record Tick(String tick, String instance) {

		static Tick of(Map<String, String> fields) {
			return new Tick(fields.getOrDefault("tick", ""), fields.getOrDefault("instance", ""));
		}

	}

}
