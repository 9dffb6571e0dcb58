package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

import dev.distlock.internal.store.ReportStore;

/** Keeps each topic's reports in one hash, so that a read scans nothing. */
record RedisReportStore(Scripts scripts, KeyLayout layout) implements ReportStore {

	@Override
	public CompletableFuture<?> post(Topic topic, String author, String text, Duration life) {
		return run(Script.POST, topic, author, text, Scripts.millis(life));
	}

	@Override
	public CompletableFuture<List<Posting>> read(Topic topic) {
		return run(Script.REPORTS, topic, Integer.toString(MOST_REPORTS), Integer.toString(MOST_BYTES))
			.thenApply((reply) -> Stream.of(reply.split("\f"))
				.filter((posting) -> !posting.isEmpty())
				.map((posting) -> posting.split(" ", 3))
				.map((parts) -> new Posting(parts[0], Duration.ofMillis(Long.parseLong(parts[1])), parts[2]))
				.toList());
	}

	private CompletableFuture<String> run(Script script, Topic topic, String... arguments) {
		return this.scripts.run(script, this.layout.reportKeys(topic.storedName()), arguments);
	}

}
