package dev.distlock.internal.engine;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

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

	/** For each key, when the latest command that was refused had been sent. */
	private final Map<String, Long> refusalSentAt = new HashMap<>();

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
				entry.won();
				further.subList(0, won.further()).forEach(Entry::won);
				reachIf(won.further() > 0 && id.mode().isPermit(), ScheduleCase.FURTHER_PERMITS);
				reachIf(this.simulation.now() - sentAt > lease, ScheduleCase.LATE_WIN);
			}
			else {
				this.refusalSentAt.merge(key, sentAt, Math::max);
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
		Entry entry = this.entries.computeIfAbsent(id, (absent) -> new Entry(key, id));
		this.simulation.require(entry.firstRelease == NEVER, "No id is used after its release", id);
		this.simulation.require(!entry.turnedAway, "No id is used after a refusal that did not queue it", id);
		entry.longestLease = Math.max(entry.longestLease, lease);
		return entry;
	}

	void readySent(HoldId id, long lease) {
		use(this.entries.get(id).key, id, lease);
	}

	void grantHeard(HoldId id) {
		this.entries.get(id).grantHeard = true;
	}

	void denialHeard(HoldId id) {
		this.entries.get(id).denied = true;
	}

	/** Returns what to call with the command's outcome. */
	BiConsumer<Boolean, StoreException> releaseSent(HoldId id) {
		Entry entry = this.entries.get(id);
		entry.firstRelease = Math.min(entry.firstRelease, this.simulation.now());
		return (held, failure) -> {
			entry.lastReleaseEnded = this.simulation.now();
			entry.releaseAnswered |= failure == null;
		};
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

	boolean hasRefusalSentSince(String key, long millis) {
		return this.refusalSentAt.getOrDefault(key, -1L) >= millis;
	}

	/**
	 * Whether the engine has had the key exclusively, up to this millisecond at least.
	 */
	boolean hasExclusiveWin(String key) {
		return this.entries.values()
			.stream()
			.anyMatch(
					(entry) -> entry.key.equals(key) && entry.id.mode().isExclusive() && (entry.won || entry.grantHeard)
							&& (entry.lastReleaseEnded == 0 || entry.lastReleaseEnded >= this.simulation.now()));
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

		long longestLease;

		/**
		 * For all that the engine has heard, it may hold the key or wait in the queue.
		 */
		boolean inStore;

		boolean mayArriveLate;

		boolean turnedAway;

		boolean won;

		boolean grantHeard;

		boolean denied;

		long firstRelease = NEVER;

		long lastReleaseEnded;

		boolean releaseAnswered;

		List<Entry> cleanedWith = List.of(this);

		Entry(String key, HoldId id) {
			this.key = key;
			this.id = id;
		}

		void won() {
			this.won = true;
			this.inStore = true;
		}

		void mayHaveRun(StoreException failure) {
			this.inStore = true;
			this.mayArriveLate |= failure.kind() == StoreException.Kind.UNKNOWN;
		}

	}

}
