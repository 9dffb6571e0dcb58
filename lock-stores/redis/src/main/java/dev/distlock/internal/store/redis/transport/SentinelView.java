package dev.distlock.internal.store.redis.transport;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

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

	/** Sums up the views of those of the configured Sentinels that answer. */
	static Standing standing(Master master, List<SentinelView> views, int configured) {
		if (!views.isEmpty() && views.stream().allMatch((view) -> view.master.isEmpty())) {
			// These Sentinels give only the address. So all that we can know is that a
			// majority of them is in reach.
			Duration inReach = ofMajority(views.stream().map(SentinelView::age), configured);
			return new Standing(1, inReach.plus(Standing.UNWITNESSED.confirmedAgo()));
		}
		// A master that Sentinels watch is presumed to have a replica.
		int replicas = views.stream().mapToInt((view) -> (int) number(view.master, "num-slaves")).max().orElse(1);
		// Only the Sentinel that leads a planned failover knows of it.
		if (views.stream().anyMatch((view) -> view.isAbout(master) && view.isFailingOver())) {
			return new Standing(replicas, Standing.NEVER);
		}
		// The leader of an earlier failover goes on describing the old master until the
		// other replicas have moved, so it has no vote.
		return new Standing(replicas, ofMajority(
				views.stream().filter((view) -> !view.isFailingOver()).map((view) -> view.confirms(master, configured)),
				1));
	}

	/**
	 * Returns how long ago this Sentinel heard from both the master and a majority of all
	 * Sentinels. The majority is of its peers or of the configured Sentinels, whichever
	 * are more: the application may list only one, and a Sentinel that was reset knows no
	 * peer.
	 */
	private Duration confirms(Master server, int configured) {
		if (!isAbout(server)) {
			return Standing.NEVER;
		}
		Duration majority = ofMajority(
				Stream.concat(Stream.of(Duration.ZERO), this.peers.stream().map(SentinelView::silence)), configured);
		return Collections.max(List.of(majority, silence(this.master))).plus(age());
	}

	private Duration age() {
		return Duration.ofNanos(System.nanoTime() - this.askedAt);
	}

	/**
	 * Returns the shortest time that more than half of these are within.
	 * @param atLeast how many there should be; those that are missing count against it
	 */
	private static Duration ofMajority(Stream<Duration> times, int atLeast) {
		List<Duration> sorted = times.sorted().toList();
		int middle = Math.max(sorted.size(), atLeast) / 2;
		return (middle < sorted.size()) ? sorted.get(middle) : Standing.NEVER;
	}

	private static Duration silence(Map<String, String> server) {
		return Duration.ofMillis(number(server, "last-ok-ping-reply"));
	}

	/**
	 * For up to ten seconds after a failover, a Sentinel knows only the new master's
	 * address. A server that no Sentinel has placed elsewhere is taken for that one.
	 */
	private boolean isAbout(Master server) {
		String runId = this.master.get("runid");
		return "".equals(runId) ? server.place() == null || server.place().equals(place())
				: server.runId().equals(runId);
	}

	private String place() {
		return this.master.get("ip") + " " + this.master.get("port");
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

	/**
	 * The server that locks are sent to.
	 *
	 * @param place its address, once a Sentinel has given it with that run id
	 */
	record Master(String runId, @Nullable String place) {

		static final Master NONE = new Master("", null);

		/** Returns the server with that run id, which may be this one. */
		Master locate(String id, List<SentinelView> views) {
			return views.stream()
				.filter((view) -> id.equals(view.master.get("runid")))
				.map((view) -> new Master(id, view.place()))
				.findAny()
				.orElse(id.equals(this.runId) ? this : new Master(id, null));
		}

	}

}
