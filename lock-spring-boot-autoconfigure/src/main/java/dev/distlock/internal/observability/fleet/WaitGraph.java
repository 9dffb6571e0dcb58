package dev.distlock.internal.observability.fleet;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Who waits for whom, among the waits that cannot end before another of them has. */
final class WaitGraph {

	private final Map<String, List<Blocked>> waitersOf = new HashMap<>();

	private final Map<String, List<Blocked>> holdersOf = new HashMap<>();

	WaitGraph(List<Blocked> waits) {
		for (Blocked wait : waits) {
			this.waitersOf.computeIfAbsent(wait.entry().key(), (first) -> new ArrayList<>()).add(wait);
			wait.shares()
				.forEach(
						(share) -> this.holdersOf.computeIfAbsent(share.key(), (first) -> new ArrayList<>()).add(wait));
		}
		// A wait that can end frees its keys, so that further waits can end.
		Deque<String> toCheck = new ArrayDeque<>(this.waitersOf.keySet());
		while (!toCheck.isEmpty()) {
			for (Blocked wait : List.copyOf(waiters(toCheck.pop()))) {
				if (!isKeptOut(wait)) {
					waiters(wait.entry().key()).remove(wait);
					wait.shares().forEach((share) -> {
						holders(share.key()).remove(wait);
						toCheck.add(share.key());
					});
				}
			}
		}
	}

	/** One free permit, or one holder of a permit that is still working, is a way in. */
	private boolean isKeptOut(Blocked wait) {
		String key = wait.entry().key();
		List<Blocked.Share> shares = holders(key).stream()
			.flatMap((holder) -> holder.shares().stream())
			.filter((share) -> share.key().equals(key))
			.distinct()
			.toList();
		return shares.stream().anyMatch((share) -> shares.size() >= Math.min(share.limit(), wait.limit()));
	}

	/**
	 * Returns the waits that are on a cycle with this one, by id and in order; or none.
	 */
	Map<String, Blocked> cycleThrough(Blocked start) {
		Map<String, Blocked> cycle = reachable(start, (wait) -> holders(wait.entry().key()));
		cycle.keySet()
			.retainAll(reachable(start,
					(wait) -> wait.shares().stream().flatMap((share) -> waiters(share.key()).stream()).toList())
				.keySet());
		return cycle.containsKey(start.id()) ? cycle : Map.of();
	}

	private static Map<String, Blocked> reachable(Blocked start, Function<Blocked, List<Blocked>> next) {
		Map<String, Blocked> found = new LinkedHashMap<>();
		Deque<Blocked> open = new ArrayDeque<>(List.of(start));
		while (!open.isEmpty()) {
			next.apply(open.pop()).stream().filter((wait) -> found.put(wait.id(), wait) == null).forEach(open::add);
		}
		return found;
	}

	private List<Blocked> waiters(String key) {
		return this.waitersOf.getOrDefault(key, List.of());
	}

	private List<Blocked> holders(String key) {
		return this.holdersOf.getOrDefault(key, List.of());
	}

}
