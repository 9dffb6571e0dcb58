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
 * Looks for deadlocks, on the reporter's thread. It does I/O only while a caller of this
 * instance waits with keys in hand.
 */
final class DeadlockDetector {

	private static final System.Logger LOG = System.getLogger(DeadlockDetector.class.getName());

	private static final int MAX_IN_A_WARNING = 20;

	private final StableWaits stableWaits = new StableWaits();

	/** The ids of the waits here whose deadlock has been logged. */
	private final Set<String> logged = new HashSet<>();

	private final LocalSnapshot local;

	private final ReportChannel channel;

	/** From the engine's timer to the wall clock, in nanoseconds. */
	private final long wallClockOffset;

	/** The keys that blocked callers waited for in the last round. */
	private Set<String> wanted = Set.of();

	/** Counts the rounds whose report the store has confirmed. */
	private long rounds;

	DeadlockDetector(LocalSnapshot local, ReportChannel channel) {
		this.local = local;
		this.channel = channel;
		this.wallClockOffset = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - local.engine().timer().now();
	}

	/**
	 * Runs one round, and returns the deadlocks whose oldest wait is in this instance.
	 */
	List<Deadlock> find() throws InterruptedException {
		Map<String, Wait> waits = this.local.blockedWaits()
			.stream()
			.collect(Collectors.toMap(this::idOf, Function.identity(), (one, same) -> one, LinkedHashMap::new));
		this.logged.retainAll(waits.keySet());
		long round = this.rounds;
		List<BlockedWait> own = describe(waits, round);
		if (this.channel.post(ReportText.of(own), ReportChannel.SHORT_LIFE)) {
			this.rounds++;
		}
		List<BlockedWait> others = own.isEmpty() ? List.of()
				: this.channel.readOthers().stream().map(ReportText::blockedIn).flatMap(List::stream).toList();
		List<BlockedWait> all = Stream.concat(own.stream(), others.stream()).toList();
		this.wanted = all.stream().map((it) -> it.entry().key()).collect(Collectors.toSet());
		int known = this.logged.size();
		List<Deadlock> found = confirm(waits, own, all, this.stableWaits.lasting(own, others));
		if (this.logged.size() > known) {
			// Tell the others now that the deadlock is logged, since the wait that logged
			// it may end before the next round.
			this.channel.post(ReportText.of(describe(waits, round)), ReportChannel.SHORT_LIFE);
		}
		return found;
	}

	private List<Deadlock> confirm(Map<String, Wait> waits, List<BlockedWait> own, List<BlockedWait> all,
			List<BlockedWait> lasting) {
		WaitGraph graph = new WaitGraph(lasting);
		List<Deadlock> found = new ArrayList<>();
		for (BlockedWait wait : own) {
			Map<String, BlockedWait> cycle = graph.cycleThrough(wait);
			// Callers may join and leave one deadlock. Each member remembers that the
			// deadlock was logged, so that it is not logged again.
			if (cycle.values().stream().anyMatch(BlockedWait::logged)) {
				this.logged.add(wait.id());
			}
			if (!cycle.isEmpty() && Collections.min(cycle.keySet()).equals(wait.id())
					&& (this.logged.contains(wait.id()) || !mayHaveAnOlderMember(wait, all, lasting))) {
				Deadlock deadlock = new Deadlock(cycle.values().stream().map(BlockedWait::entry).toList());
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
	 * Only the instance with the oldest wait logs a deadlock, so stay silent while an
	 * older wait is unconfirmed.
	 */
	private static boolean mayHaveAnOlderMember(BlockedWait wait, List<BlockedWait> all, List<BlockedWait> lasting) {
		return new WaitGraph(all).cycleThrough(wait)
			.values()
			.stream()
			.anyMatch((member) -> member.id().compareTo(wait.id()) < 0 && !lasting.contains(member));
	}

	/**
	 * Ids sort by the start of the wait, so a caller that joins a deadlock does not
	 * become the one that reports it.
	 */
	private String idOf(Wait wait) {
		return "%016x-%s-%x".formatted(wait.since() + this.wallClockOffset, this.channel.author(), wait.id());
	}

	private List<BlockedWait> describe(Map<String, Wait> waits, long round) {
		return waits.entrySet().stream().map((it) -> describe(it.getKey(), it.getValue(), round)).toList();
	}

	private BlockedWait describe(String id, Wait wait, long round) {
		List<Hold> held = LocalSnapshot.heldBy(wait, this.wanted);
		// A reader that is refused stands behind a writer, whom any holder keeps out.
		long limit = wait.mode().isPermit() ? wait.mode().capacity() : 1;
		return new BlockedWait(id, round, this.logged.contains(id), limit, this.local.entry(wait, held),
				held.stream().map(this::heldKeyOf).toList());
	}

	private BlockedWait.HeldKey heldKeyOf(Hold hold) {
		return new BlockedWait.HeldKey(hold.key(), Integer.toHexString(Objects.hash(this.channel.author(), hold)),
				hold.mode().capacity());
	}

	private void report(Deadlock deadlock, Wait own) {
		if (own.caller() instanceof ObservedCaller caller) {
			caller.deadlocked();
		}
		List<Entry> waits = deadlock.waits();
		String who = waits.stream()
			.limit(MAX_IN_A_WARNING)
			.map(DeadlockDetector::inWords)
			.collect(Collectors.joining("; "))
				+ ((waits.size() > MAX_IN_A_WARNING) ? "; and " + (waits.size() - MAX_IN_A_WARNING) + " more" : "");
		this.local.engine()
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
