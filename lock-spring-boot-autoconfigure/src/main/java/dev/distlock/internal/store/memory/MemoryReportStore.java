package dev.distlock.internal.store.memory;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.ReportStore.Topic;

/** The reports of the application contexts that share one store. */
final class MemoryReportStore implements ReportStore {

	private final Map<Place, Kept> reports = new ConcurrentHashMap<>();

	@Override
	public CompletableFuture<?> post(Topic topic, String author, String text, Duration life) {
		this.reports.put(new Place(topic, author), new Kept(text, System.nanoTime(), life));
		return CompletableFuture.completedFuture(true);
	}

	@Override
	public CompletableFuture<List<Posting>> read(Topic topic) {
		this.reports.values().removeIf((kept) -> kept.age().compareTo(kept.life()) >= 0);
		return CompletableFuture.completedFuture(this.reports.entrySet()
			.stream()
			.filter((it) -> it.getKey().topic() == topic)
			.map((it) -> new Posting(it.getKey().author(), it.getValue().age(), it.getValue().text()))
			.toList());
	}

	private record Place(Topic topic, String author) {
	}

	private record Kept(String text, long since, Duration life) {

		Duration age() {
			return Duration.ofNanos(System.nanoTime() - this.since);
		}

	}

}
