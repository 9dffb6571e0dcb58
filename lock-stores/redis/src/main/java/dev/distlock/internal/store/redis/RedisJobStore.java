package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.store.JobStore;
import org.jspecify.annotations.Nullable;

/** Keeps each job's record as a report, which only a later version replaces. */
record RedisJobStore(Scripts scripts, KeyLayout layout) implements JobStore {

	@Override
	public CompletableFuture<Boolean> write(Entry entry, Duration life) {
		return run(Script.WRITE_JOB, entry.id(), entry.version() + " " + entry.text(), Scripts.millis(life))
			.thenApply(Script.WRITE_JOB::grants);
	}

	@Override
	public CompletableFuture<Listing> read(@Nullable String id) {
		String most = Integer.toString(MOST_JOBS);
		return ((id != null) ? run(Script.READ_JOBS, most, id) : run(Script.READ_JOBS, most))
			.thenApply(RedisJobStore::listing);
	}

	private static Listing listing(String reply) {
		List<String> lines = reply.lines().toList();
		List<Entry> entries = lines.stream()
			.skip(1)
			.map((line) -> line.split(" ", 3))
			.map((parts) -> new Entry(parts[0], Long.parseLong(parts[1]), parts[2]))
			.toList();
		return new Listing(Instant.ofEpochMilli(Long.parseLong(lines.get(0))), entries);
	}

	private CompletableFuture<String> run(Script script, String... arguments) {
		return this.scripts.run(script, this.layout.reportKeys(TOPIC), arguments);
	}

}
