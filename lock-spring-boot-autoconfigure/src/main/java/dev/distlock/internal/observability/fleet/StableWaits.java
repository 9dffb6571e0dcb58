package dev.distlock.internal.observability.fleet;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps stale reports from showing a deadlock that never existed. If a report is two
 * rounds newer than one that this instance has read, it was begun after that read. So all
 * the waits that are in both reports were going on at the moment of the read.
 */
final class StableWaits {

	/** While this instance does this many rounds, any other does at least two. */
	private static final int READS = 3;

	/** For each of the last reads, oldest first, the round of each wait's report. */
	private final Deque<Map<String, Long>> reads = new ArrayDeque<>();

	/**
	 * Records one read, and returns the waits that were also going on at an earlier one.
	 * This instance's own waits are never stale.
	 */
	List<BlockedWait> lasting(List<BlockedWait> own, List<BlockedWait> others) {
		Map<String, Long> earlier = (this.reads.size() == READS) ? this.reads.remove() : Map.of();
		this.reads.add(Stream.concat(own.stream(), others.stream())
			.collect(Collectors.toMap(BlockedWait::id, BlockedWait::round, Math::max)));
		return Stream
			.concat(own.stream().filter((wait) -> earlier.containsKey(wait.id())),
					others.stream().filter((wait) -> wait.round() - earlier.getOrDefault(wait.id(), wait.round()) >= 2))
			.toList();
	}

}
