package dev.distlock.internal.engine;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException;

/**
 * What one engine has sent and heard about each of its hold ids, and the rules for their
 * use and their clean-up. Times are in milliseconds.
 */
final class HoldIdLedger {

	private static final long NEVER = Long.MAX_VALUE;

	/** The longest pause between two releases of one id. */
	private static final long RELEASE_PAUSE = 1000;

	private final Simulation simulation;

	private final Map<HoldId, Entry> entries = new LinkedHashMap<>();

	HoldIdLedger(Simulation simulation) {
		this.simulation = simulation;
	}

	/** Returns what to call with the command's outcome. */
	BiConsumer<AcquireResult, StoreException> acquireSent(String key, HoldId id, long lease, AcquireOptions options) {
		this.simulation.require(!options.firstTry() || !this.entries.containsKey(id), "A first try has a new id", id);
		Entry entry = use(key, id, lease);
		List<Entry> further = options.further().stream().map((more) -> use(more.key(), more.id(), lease)).toList();
		long sentAt = this.simulation.now();
		return (result, failure) -> {
			if (failure != null) {
				failed(entry, further, failure);
			}
			else if (result instanceof AcquireResult.Won won) {
				entry.won(sentAt, lease);
				further.subList(0, won.further()).forEach((other) -> other.won(sentAt, lease));
				reachIf(won.further() > 0 && id.mode().isPermit(), ScheduleCase.FURTHER_PERMITS);
				// The engine also allows two milliseconds for the store's rounding.
				boolean late = this.simulation.now() + 3 >= sentAt + lease - lease / 100;
				entry.inDoubt |= late;
				further.forEach((other) -> other.inDoubt |= late);
				reachIf(late, ScheduleCase.LATE_WIN);
			}
			else {

				entry.inStore = result instanceof AcquireResult.Refused refusal && refusal.queued();
				entry.turnedAway = !entry.inStore;
				reachIf(result instanceof AcquireResult.Split, ScheduleCase.SPLIT_VOTE);
			}
		};
	}

	private void failed(Entry entry, List<Entry> further, StoreException failure) {
		if (failure.mayHaveRun()) {
			entry.mayHaveRun(failure);
			for (Entry other : further) {
				other.mayHaveRun(failure);
				other.cleanedWith = further;
			}
		}
	}

	private Entry use(String key, HoldId id, long lease) {
		Entry entry = this.entries.computeIfAbsent(id, (absent) -> new Entry(key, id, this.simulation.now()));
		this.simulation.require(entry.firstRelease == NEVER, "No id is used after its release", id);
		this.simulation.require(!entry.turnedAway, "No id is used after a refusal that did not queue it", id);
		entry.longestLease = Math.max(entry.longestLease, lease);
		return entry;
	}

	void readySent(HoldId id, long lease) {
		use(this.entries.get(id).key, id, lease);
	}

	/** The message may be of any age, but is not older than the id's first command. */
	void grantHeard(HoldId id, long lease) {
		Entry entry = this.entries.get(id);
		entry.grantHeard = true;
		entry.prove(entry.firstSentAt, lease);
	}

	/** Returns what to call with the command's outcome. */
	BiConsumer<Boolean, StoreException> renewalSent(HoldId id, long lease) {
		Entry entry = this.entries.get(id);
		long sentAt = this.simulation.now();
		// A minimum hold is asked for with a millisecond to spare.
		this.simulation.require(lease == 0 || sentAt + lease - 1 <= entry.maximumHoldEnds,
				"No renewal outlasts the maximum hold time", id);
		return (held, failure) -> {
			if (failure == null && held) {
				entry.prove(sentAt, lease);
			}
			entry.denied |= failure == null && !held;
		};
	}

	void granted(HoldId id, long maxHold) {
		Entry entry = this.entries.get(id);
		entry.granted = true;
		if (maxHold > 0) {
			entry.maximumHoldEnds = this.simulation.now() + maxHold;
		}
	}

	void workStarts(HoldId id) {
		this.entries.get(id).worked = true;
	}

	/** Returns what to call with the command's outcome. */
	BiConsumer<Boolean, StoreException> releaseSent(HoldId id, long keep) {
		Entry entry = this.entries.get(id);
		this.simulation.require(keep == 0 || entry.worked, "A minimum hold applies only if work has run", id);
		entry.firstRelease = Math.min(entry.firstRelease, this.simulation.now());
		return (held, failure) -> {
			entry.firstReleaseEnded = Math.min(entry.firstReleaseEnded, this.simulation.now());
			entry.lastReleaseEnded = this.simulation.now();
			entry.releaseAnswered |= failure == null;
		};
	}

	/** Returns the time up to which the engine has proof that the id holds its key. */
	long provenUntil(HoldId id) {
		return this.entries.get(id).provenUntil;
	}

	boolean isReleased(HoldId id) {
		return this.entries.get(id).firstRelease != NEVER;
	}

	/** Whether the store has answered a renewal with "this id does not hold the key". */
	boolean isDenied(HoldId id) {
		return this.entries.get(id).denied;
	}

	boolean isWonByReply(HoldId id) {
		return this.entries.get(id).won;
	}

	/** Whether the engine had an exclusive win of the key at or after that time. */
	boolean wasHeldSince(String key, long millis) {
		return exclusiveWins(key).anyMatch((entry) -> entry.firstRelease >= millis);
	}

	/** As {@link #wasHeldSince}, but a win lasts until its release is answered. */
	boolean wasHeldOrReleasingSince(String key, long millis) {
		return exclusiveWins(key).anyMatch((entry) -> entry.firstReleaseEnded >= millis);
	}

	private Stream<Entry> exclusiveWins(String key) {
		return this.entries.values()
			.stream()
			.filter((entry) -> entry.key.equals(key) && entry.id.mode().isExclusive()
					&& (entry.won || entry.grantHeard));
	}

	/** A caller's own id may remain: its hold is lost, and its work may still go on. */
	void checkDrained() {
		for (Entry entry : this.entries.values()) {
			this.simulation.require(
					!entry.inStore || entry.inDoubt || entry.granted || entry.firstReleaseEnded != NEVER,
					"A drain waits for the release of each id that is known to be in the store", entry.id);
		}
	}

	/** For an engine that has nothing left to do, and was not closed. */
	void checkCleanUp() {
		for (Entry entry : this.entries.values()) {
			if (entry.inStore || entry.mayArriveLate) {
				checkCleanUp(entry);
			}
		}
	}

	private void checkCleanUp(Entry entry) {
		// The further ids of a failed command wait until the store answers for one of
		// them.
		boolean storeAnswered = entry.cleanedWith.stream().anyMatch((other) -> other.releaseAnswered);
		long start = entry.cleanedWith.stream().mapToLong((other) -> other.firstRelease).min().orElseThrow();
		this.simulation.require((storeAnswered ? entry.firstRelease : start) != NEVER,
				"Every id that may be in the store is released", entry.id);
		long lastTry = storeAnswered ? entry.lastReleaseEnded
				: entry.cleanedWith.stream().mapToLong((other) -> other.lastReleaseEnded).max().orElseThrow();
		boolean triedForALease = lastTry - start >= entry.longestLease - RELEASE_PAUSE;
		this.simulation.require(entry.releaseAnswered || triedForALease, "A release that fails is repeated for a lease",
				entry.id);
		this.simulation.require(!entry.mayArriveLate || triedForALease,
				"An id whose command may yet arrive is released throughout a lease", entry.id);
	}

	private void reachIf(boolean condition, ScheduleCase reached) {
		if (condition) {
			this.simulation.reach(reached);
		}
	}

	private static final class Entry {

		final String key;

		final HoldId id;

		final long firstSentAt;

		long longestLease;

		long provenUntil;

		long maximumHoldEnds = NEVER;

		/**
		 * For all that the engine has heard, it may hold the key or wait in the queue.
		 */
		boolean inStore;

		/** One of its commands may have run, but had no answer in time. */
		boolean inDoubt;

		boolean mayArriveLate;

		boolean turnedAway;

		boolean won;

		boolean grantHeard;

		/** A caller has been given it. */
		boolean granted;

		boolean worked;

		boolean denied;

		long firstRelease = NEVER;

		long firstReleaseEnded = NEVER;

		long lastReleaseEnded;

		boolean releaseAnswered;

		List<Entry> cleanedWith = List.of(this);

		Entry(String key, HoldId id, long firstSentAt) {
			this.key = key;
			this.id = id;
			this.firstSentAt = firstSentAt;
		}

		void won(long sentAt, long lease) {
			this.won = true;
			this.inStore = true;
			prove(sentAt, lease);
		}

		/** The store's clock may be 1% faster than the engine's. */
		void prove(long from, long lease) {
			this.provenUntil = Math.max(this.provenUntil, from + lease - lease / 100);
		}

		void mayHaveRun(StoreException failure) {
			this.inStore = true;
			this.inDoubt = true;
			this.mayArriveLate |= failure.kind() == StoreException.Kind.UNKNOWN;
		}

	}

}
