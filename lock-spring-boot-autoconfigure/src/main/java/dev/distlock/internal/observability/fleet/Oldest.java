package dev.distlock.internal.observability.fleet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/**
 * Keeps the oldest few of any number of entries. Each name gets a share of the places, so
 * that thousands of entries with one name do not hide those with another.
 */
final class Oldest<T> {

	private final Map<String, PriorityQueue<Aged<T>>> byName = new HashMap<>();

	private final int limit;

	private long offered;

	Oldest(int limit) {
		this.limit = limit;
	}

	void offer(String name, Duration age, T entry) {
		this.offered++;
		boolean fits = this.byName.size() < this.limit || this.byName.containsKey(name);
		PriorityQueue<Aged<T>> kept = this.byName.computeIfAbsent(fits ? name : "",
				(absent) -> new PriorityQueue<>(Comparator.comparing(Aged::age)));
		if (kept.size() < this.limit || kept.element().age().compareTo(age) < 0) {
			kept.add(new Aged<>(age, entry));
			if (kept.size() > this.limit) {
				kept.remove();
			}
		}
	}

	boolean isTruncated() {
		return this.offered > this.limit;
	}

	/** Returns each name's oldest, then each one's second oldest, and so on. */
	List<T> toList() {
		Comparator<Aged<T>> oldestFirst = Comparator.<Aged<T>, Duration>comparing(Aged::age).reversed();
		List<List<Aged<T>>> names = this.byName.values()
			.stream()
			.map((kept) -> kept.stream().sorted(oldestFirst).toList())
			.toList();
		List<T> chosen = new ArrayList<>();
		for (int turn = 0; chosen.size() < Math.min(this.limit, this.offered); turn++) {
			int rank = turn;
			names.stream()
				.filter((kept) -> rank < kept.size())
				.map((kept) -> kept.get(rank))
				.sorted(oldestFirst)
				.limit(this.limit - chosen.size())
				.forEach((aged) -> chosen.add(aged.entry()));
		}
		return chosen;
	}

	private record Aged<T>(Duration age, T entry) {
	}

}
