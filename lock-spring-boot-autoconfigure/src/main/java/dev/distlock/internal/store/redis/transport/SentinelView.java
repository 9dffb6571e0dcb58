package dev.distlock.internal.store.redis.transport;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import dev.distlock.internal.store.redis.transport.ClusterDriver.Address;
import org.jspecify.annotations.Nullable;

/**
 * One Sentinel's answers, in the order in which they must be asked for: the address is
 * then at least as new as the epoch. A command that it refuses gives an empty answer.
 *
 * @param askedAt the {@code System.nanoTime()} before the first question
 * @param master the reply to SENTINEL MASTER
 * @param peers the reply to SENTINEL SENTINELS
 * @param address the reply to SENTINEL GET-MASTER-ADDR-BY-NAME
 */
public record SentinelView(long askedAt, Map<String, String> master, List<Map<String, String>> peers, Address address) {

	/** Sums up the views of all Sentinels that answer. */
	static Standing standing(String runId, List<SentinelView> views) {
		if (!views.isEmpty() && views.stream().allMatch((view) -> view.master.isEmpty())) {
			return Standing.UNWITNESSED;
		}
		// A master that Sentinels watch is presumed to have a replica.
		int replicas = views.stream().mapToInt((view) -> (int) number(view.master, "num-slaves")).max().orElse(1);
		// Only the Sentinel that leads a planned failover knows of it.
		if (views.stream().anyMatch((view) -> view.isAbout(runId) && view.isFailingOver())) {
			return new Standing(replicas, Standing.NEVER);
		}
		// That one goes on describing the old master until the other replicas have moved.
		return new Standing(replicas,
				ofMajority(views.stream().filter((view) -> !view.isFailingOver()).map((view) -> view.confirms(runId))));
	}

	/**
	 * Returns how long ago it heard from both that master and a majority of all
	 * Sentinels, of which the application may know only one.
	 */
	private Duration confirms(String runId) {
		if (!isAbout(runId)) {
			return Standing.NEVER;
		}
		Duration majority = ofMajority(
				Stream.concat(Stream.of(Duration.ZERO), this.peers.stream().map(SentinelView::silence)));
		return Collections.max(List.of(majority, silence(this.master))).plusNanos(System.nanoTime() - this.askedAt);
	}

	/** Returns the shortest time that more than half of these are within. */
	private static Duration ofMajority(Stream<Duration> times) {
		List<Duration> sorted = times.sorted().toList();
		return sorted.isEmpty() ? Standing.NEVER : sorted.get(sorted.size() / 2);
	}

	private static Duration silence(Map<String, String> server) {
		return Duration.ofMillis(number(server, "last-ok-ping-reply"));
	}

	private boolean isAbout(String runId) {
		return runId.equals(this.master.get("runid"));
	}

	private boolean isFailingOver() {
		return this.master.getOrDefault("flags", "").contains("failover_in_progress");
	}

	long epoch() {
		return number(this.master, "config-epoch");
	}

	boolean namesTheSameAs(@Nullable SentinelView other) {
		return other != null && epoch() == other.epoch() && this.address.equals(other.address);
	}

	private static long number(Map<String, String> fields, String name) {
		return Long.parseLong(fields.getOrDefault(name, "0"));
	}

}
