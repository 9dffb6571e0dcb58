package dev.distlock.internal.observability.fleet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells a deadlock from a cycle that only stale reports make. A report two rounds after
 * one that we have read was begun after that read. So if each wait of a cycle is in both,
 * all of them lasted at the moment of the read.
 */
final class Suspects {

	/**
	 * For the ids of each cycle, the round in which each of its waits was first seen on
	 * it.
	 */
	private Map<Set<String>, Map<String, Blocked>> firstSeen = Map.of();

	/**
	 * Returns the deadlocks that this instance is to report: those whose least id is its
	 * own.
	 */
	List<Map<String, Blocked>> confirm(List<Blocked> own, List<Blocked> others) {
		WaitGraph graph = new WaitGraph(Stream.concat(own.stream(), others.stream()).toList());
		Map<Set<String>, Map<String, Blocked>> seen = new HashMap<>();
		List<Map<String, Blocked>> confirmed = new ArrayList<>();
		for (Blocked wait : own) {
			Map<String, Blocked> cycle = graph.cycleThrough(wait);
			if (!cycle.isEmpty() && Collections.min(cycle.keySet()).equals(wait.id())) {
				Map<String, Blocked> first = this.firstSeen.getOrDefault(cycle.keySet(), cycle);
				seen.put(cycle.keySet(), first);
				if (cycle.values()
					.stream()
					.allMatch((it) -> it.round() >= Objects.requireNonNull(first.get(it.id())).round() + 2)) {
					confirmed.add(cycle);
				}
			}
		}
		this.firstSeen = seen;
		return confirmed;
	}

}
