package dev.distlock.internal.observability.fleet;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps stale reports from making a cycle. A report two rounds after one that we have
 * read was begun after that read. So the waits that are in both all lasted at one moment.
 */
final class StableWaits {

	/** In this many rounds of ours, another instance has had two. */
	private static final int READS = 3;

	/** For each of the last reads, oldest first, the round of each wait's report. */
	private final Deque<Map<String, Long>> reads = new ArrayDeque<>();

	/**
	 * Returns those that lasted at an earlier read. This instance's own are never stale.
	 */
	List<Blocked> lasting(List<Blocked> own, List<Blocked> others) {
		Map<String, Long> earlier = (this.reads.size() == READS) ? this.reads.remove() : Map.of();
		this.reads.add(Stream.concat(own.stream(), others.stream())
			.collect(Collectors.toMap(Blocked::id, Blocked::round, Math::max)));
		return Stream
			.concat(own.stream().filter((wait) -> earlier.containsKey(wait.id())),
					others.stream().filter((wait) -> wait.round() - earlier.getOrDefault(wait.id(), wait.round()) >= 2))
			.toList();
	}

}
