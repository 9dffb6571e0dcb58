package dev.distlock.internal.observability.fleet;

import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

import dev.distlock.FleetView;
import dev.distlock.FleetView.Deadlock;
import dev.distlock.FleetView.Entry;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Posting;
import org.jspecify.annotations.Nullable;

/** Merges the other instances' reports with a fresh one of this instance. */
public record ReportMerger(Reporter own) {

	private static final int MAX_ENTRIES = 1000;

	private static final int MAX_DEADLOCKS = 100;

	/** A filter that is null lets everything pass. */
	public FleetView view(List<Posting> postings, @Nullable String name, @Nullable String keyPrefix) {
		BiPredicate<String, String> filter = (lock, key) -> (name == null || name.equals(lock))
				&& (keyPrefix == null || key.startsWith(keyPrefix));
		List<FleetView> reports = Stream
			.concat(Stream.of(this.own.report(filter)),
					postings.stream().filter((it) -> !it.author().equals(this.own.author())).map(ReportText::viewIn))
			.toList();
		Predicate<Entry> wanted = (entry) -> filter.test(entry.lock(), entry.key());
		Oldest<Entry> holds = oldest(all(reports, FleetView::holds).filter(wanted));
		Oldest<Entry> waits = oldest(all(reports, FleetView::waits).filter(wanted));
		List<Deadlock> deadlocks = all(reports, FleetView::deadlocks)
			.filter((deadlock) -> deadlock.waits().stream().anyMatch(wanted))
			.toList();
		return new FleetView(byAge(holds), byAge(waits), deadlocks.stream().limit(MAX_DEADLOCKS).toList(),
				LocalSnapshot
					.hottest(all(reports, FleetView::hotKeys).filter((hot) -> filter.test(hot.lock(), hot.key()))),
				reports.stream().anyMatch(FleetView::truncated) || postings.size() >= ReportStore.MOST_REPORTS
						|| holds.isTruncated() || waits.isTruncated() || deadlocks.size() > MAX_DEADLOCKS);
	}

	private static <T> Stream<T> all(List<FleetView> reports, Function<FleetView, List<T>> part) {
		return reports.stream().map(part).flatMap(List::stream);
	}

	private static Oldest<Entry> oldest(Stream<Entry> entries) {
		Oldest<Entry> oldest = new Oldest<>(MAX_ENTRIES);
		entries.forEach((entry) -> oldest.offer(entry.lock(), entry.age(), entry));
		return oldest;
	}

	private static List<Entry> byAge(Oldest<Entry> entries) {
		return entries.toList().stream().sorted(Comparator.comparing(Entry::age).reversed()).toList();
	}

}
