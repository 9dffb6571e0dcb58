package dev.distlock.internal.observability.fleet;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.FleetView.Deadlock;
import dev.distlock.FleetView.Entry;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Wait;
import dev.distlock.internal.lease.ObservedCaller;
import dev.distlock.internal.support.Printable;

/**
 * Looks for deadlocks, on the reporter's thread. Only a blocked caller makes it do any
 * I/O.
 */
final class Deadlocks {

	private static final System.Logger LOG = System.getLogger(Deadlocks.class.getName());

	private static final int MOST_IN_A_WARNING = 20;

	private final Suspects suspects = new Suspects();

	/** The ids of the waits here whose deadlock has been logged. */
	private final Set<String> logged = new HashSet<>();

	private final Census census;

	private final Channel channel;

	/** The keys that blocked callers waited for in the last round. */
	private Set<String> wanted = Set.of();

	private long round;

	Deadlocks(Census census, Channel channel) {
		this.census = census;
		this.channel = channel;
	}

	List<Deadlock> find() throws InterruptedException {
		Map<String, Wait> waits = this.census.blockedWaits()
			.stream()
			.collect(Collectors.toMap((wait) -> this.channel.author() + "-" + wait.id(), Function.identity(),
					(one, same) -> one, LinkedHashMap::new));
		this.logged.retainAll(waits.keySet());
		this.channel.post(ReportText.of(describe(waits, this.channel.posted())), Channel.BRIEFLY);
		List<Blocked> others = waits.isEmpty() ? List.of()
				: this.channel.readOthers()
					.stream()
					.flatMap((posting) -> ReportText.blockedIn(posting).stream())
					.toList();
		// Rounds go on here while the store is silent: a deadlock may lie within this
		// instance.
		List<Blocked> own = describe(waits, this.round++);
		this.wanted = Stream.concat(own.stream(), others.stream())
			.map((it) -> it.entry().key())
			.collect(Collectors.toSet());
		List<Deadlock> found = new ArrayList<>();
		for (Map<String, Blocked> cycle : this.suspects.confirm(own, others)) {
			Deadlock deadlock = new Deadlock(cycle.values().stream().map(Blocked::entry).toList());
			found.add(deadlock);
			String id = Collections.min(cycle.keySet());
			if (this.logged.add(id)) {
				report(deadlock, Objects.requireNonNull(waits.get(id)));
			}
		}
		return found;
	}

	private List<Blocked> describe(Map<String, Wait> waits, long round) {
		List<Blocked> blocked = new ArrayList<>();
		waits.forEach((id, wait) -> {
			List<Hold> held = Census.heldBy(wait, this.wanted);
			// A reader that is refused stands behind a writer, whom any holder keeps out.
			blocked.add(new Blocked(id, round, wait.mode().isPermit() ? wait.mode().capacity() : 1,
					this.census.entry(wait, held), held.stream().map(this::shareOf).toList()));
		});
		return blocked;
	}

	private Blocked.Share shareOf(Hold hold) {
		return new Blocked.Share(hold.key(), Integer.toHexString(Objects.hash(this.channel.author(), hold)),
				hold.mode().capacity());
	}

	private void report(Deadlock deadlock, Wait own) {
		if (own.caller() instanceof ObservedCaller caller) {
			caller.deadlocked();
		}
		List<Entry> waits = deadlock.waits();
		String who = waits.stream().limit(MOST_IN_A_WARNING).map(Deadlocks::describe).collect(Collectors.joining("; "))
				+ ((waits.size() > MOST_IN_A_WARNING) ? "; and " + (waits.size() - MOST_IN_A_WARNING) + " more" : "");
		this.census.engine()
			.alerts()
			.warn("are in a deadlock", () -> LOG.log(Level.WARNING, "Found a deadlock: " + who
					+ ". It lasts until one of them stops waiting. Take these keys in one order everywhere, or in one request"));
	}

	private static String describe(Entry wait) {
		return "thread " + Printable.of(wait.thread()) + " of " + Printable.of(wait.instance())
				+ Printable.traces(Stream.of(wait.traceId())) + " holds " + Printable.of(wait.holding())
				+ " and waits for " + Printable.of(wait.key());
	}

}
