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

	private final Map<String, List<BlockedWait>> waitersOf = new HashMap<>();

	private final Map<String, List<BlockedWait>> holdersOf = new HashMap<>();

	WaitGraph(List<BlockedWait> waits) {
		for (BlockedWait wait : waits) {
			this.waitersOf.computeIfAbsent(wait.entry().key(), (first) -> new ArrayList<>()).add(wait);
			wait.heldKeys()
				.forEach((held) -> this.holdersOf.computeIfAbsent(held.key(), (first) -> new ArrayList<>()).add(wait));
		}
		// A wait that can end frees its keys, so that further waits can end.
		Deque<String> toCheck = new ArrayDeque<>(this.waitersOf.keySet());
		while (!toCheck.isEmpty()) {
			for (BlockedWait wait : List.copyOf(waiters(toCheck.pop()))) {
				if (!isKeptOut(wait)) {
					waiters(wait.entry().key()).remove(wait);
					wait.heldKeys().forEach((held) -> {
						holders(held.key()).remove(wait);
						toCheck.add(held.key());
					});
				}
			}
		}
	}

	/** A wait can still end if a permit is free, or if any holder of one is not stuck. */
	private boolean isKeptOut(BlockedWait wait) {
		String key = wait.entry().key();
		List<BlockedWait.HeldKey> heldKeys = holders(key).stream()
			.flatMap((holder) -> holder.heldKeys().stream())
			.filter((held) -> held.key().equals(key))
			.distinct()
			.toList();
		return heldKeys.stream().anyMatch((held) -> heldKeys.size() >= Math.min(held.limit(), wait.limit()));
	}

	/**
	 * Returns the waits that are on a cycle with this one, by id and in order; or none.
	 */
	Map<String, BlockedWait> cycleThrough(BlockedWait start) {
		Map<String, BlockedWait> cycle = reachable(start, (wait) -> holders(wait.entry().key()));
		cycle.keySet()
			.retainAll(reachable(start,
					(wait) -> wait.heldKeys().stream().flatMap((held) -> waiters(held.key()).stream()).toList())
				.keySet());
		return cycle.containsKey(start.id()) ? cycle : Map.of();
	}

	private static Map<String, BlockedWait> reachable(BlockedWait start,
			Function<BlockedWait, List<BlockedWait>> next) {
		Map<String, BlockedWait> found = new LinkedHashMap<>();
		Deque<BlockedWait> open = new ArrayDeque<>(List.of(start));
		while (!open.isEmpty()) {
			next.apply(open.pop()).stream().filter((wait) -> found.put(wait.id(), wait) == null).forEach(open::add);
		}
		return found;
	}

	private List<BlockedWait> waiters(String key) {
		return this.waitersOf.getOrDefault(key, List.of());
	}

	private List<BlockedWait> holders(String key) {
		return this.holdersOf.getOrDefault(key, List.of());
	}

}
