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
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.FleetView.Deadlock;
import dev.distlock.FleetView.Entry;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Wait;
import dev.distlock.internal.lease.ObservedCaller;
import dev.distlock.internal.support.LogText;

/**
 * Looks for deadlocks, on the reporter's thread. Only a blocked caller makes it do any
 * I/O.
 */
final class Deadlocks {

	private static final System.Logger LOG = System.getLogger(Deadlocks.class.getName());

	private static final int MOST_IN_A_WARNING = 20;

	private final StableWaits suspects = new StableWaits();

	/** The ids of the waits here whose deadlock has been logged. */
	private final Set<String> logged = new HashSet<>();

	private final LocalSnapshot census;

	private final Channel channel;

	/** From the engine's timer to the wall clock, in nanoseconds. */
	private final long offset;

	/** The keys that blocked callers waited for in the last round. */
	private Set<String> wanted = Set.of();

	/** Counts the rounds whose report the store has confirmed. */
	private long rounds;

	Deadlocks(LocalSnapshot census, Channel channel) {
		this.census = census;
		this.channel = channel;
		this.offset = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - census.engine().timer().now();
	}

	List<Deadlock> find() throws InterruptedException {
		Map<String, Wait> waits = this.census.blockedWaits()
			.stream()
			.collect(Collectors.toMap(this::idOf, Function.identity(), (one, same) -> one, LinkedHashMap::new));
		this.logged.retainAll(waits.keySet());
		long round = this.rounds;
		List<Blocked> own = describe(waits, round);
		if (this.channel.post(ReportText.of(own), Channel.BRIEFLY)) {
			this.rounds++;
		}
		List<Blocked> others = own.isEmpty() ? List.of()
				: this.channel.readOthers().stream().map(ReportText::blockedIn).flatMap(List::stream).toList();
		List<Blocked> all = Stream.concat(own.stream(), others.stream()).toList();
		this.wanted = all.stream().map((it) -> it.entry().key()).collect(Collectors.toSet());
		int known = this.logged.size();
		List<Deadlock> found = confirm(waits, own, all, this.suspects.lasting(own, others));
		if (this.logged.size() > known) {
			// By the next round, the wait that logged it may have ended.
			this.channel.post(ReportText.of(describe(waits, round)), Channel.BRIEFLY);
		}
		return found;
	}

	private List<Deadlock> confirm(Map<String, Wait> waits, List<Blocked> own, List<Blocked> all,
			List<Blocked> lasting) {
		WaitGraph graph = new WaitGraph(lasting);
		List<Deadlock> found = new ArrayList<>();
		for (Blocked wait : own) {
			Map<String, Blocked> cycle = graph.cycleThrough(wait);
			// Callers may join and leave one deadlock, so its members pass on that it was
			// logged.
			if (cycle.values().stream().anyMatch(Blocked::logged)) {
				this.logged.add(wait.id());
			}
			if (!cycle.isEmpty() && Collections.min(cycle.keySet()).equals(wait.id())
					&& (this.logged.contains(wait.id()) || !mayHaveAnOlderMember(wait, all, lasting))) {
				Deadlock deadlock = new Deadlock(cycle.values().stream().map(Blocked::entry).toList());
				found.add(deadlock);
				if (this.logged.add(wait.id())) {
					cycle.keySet().stream().filter(waits::containsKey).forEach(this.logged::add);
					report(deadlock, Objects.requireNonNull(waits.get(wait.id())));
				}
			}
		}
		return found;
	}

	/**
	 * That one will be confirmed in a round or two, and its instance would log it again.
	 */
	private static boolean mayHaveAnOlderMember(Blocked wait, List<Blocked> all, List<Blocked> lasting) {
		return new WaitGraph(all).cycleThrough(wait)
			.values()
			.stream()
			.anyMatch((member) -> member.id().compareTo(wait.id()) < 0 && !lasting.contains(member));
	}

	/**
	 * Ids sort by start, so that one who joins a deadlock does not take over its
	 * reporting.
	 */
	private String idOf(Wait wait) {
		return "%016x-%s-%x".formatted(wait.since() + this.offset, this.channel.author(), wait.id());
	}

	private List<Blocked> describe(Map<String, Wait> waits, long round) {
		return waits.entrySet().stream().map((it) -> describe(it.getKey(), it.getValue(), round)).toList();
	}

	private Blocked describe(String id, Wait wait, long round) {
		List<Hold> held = LocalSnapshot.heldBy(wait, this.wanted);
		// A reader that is refused stands behind a writer, whom any holder keeps out.
		long limit = wait.mode().isPermit() ? wait.mode().capacity() : 1;
		return new Blocked(id, round, this.logged.contains(id), limit, this.census.entry(wait, held),
				held.stream().map(this::shareOf).toList());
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
		String who = waits.stream().limit(MOST_IN_A_WARNING).map(Deadlocks::inWords).collect(Collectors.joining("; "))
				+ ((waits.size() > MOST_IN_A_WARNING) ? "; and " + (waits.size() - MOST_IN_A_WARNING) + " more" : "");
		this.census.engine()
			.log()
			.warn("are in a deadlock", () -> LOG.log(Level.WARNING, "Found a deadlock: " + who
					+ ". It lasts until one of them stops waiting. Take these keys in one order everywhere, or in one request"));
	}

	private static String inWords(Entry wait) {
		return "thread " + LogText.of(wait.thread()) + " of " + LogText.of(wait.instance())
				+ LogText.traces(Stream.of(wait.traceId())) + " holds " + LogText.of(wait.holding()) + " and waits for "
				+ LogText.of(wait.key());
	}

}
