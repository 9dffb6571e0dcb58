package dev.distlock.internal.store.record;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.record.Entries.Entry;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;
import org.jspecify.annotations.Nullable;

/**
 * One key's holders and queue at the moment of a read, with the rules for who may enter.
 * Times are microseconds on the store's clock. Not thread-safe.
 */
public final class LockState {

	/**
	 * How long the queue keeps the place of an instance that has stopped asking, once
	 * that place keeps somebody out.
	 */
	static final Duration PLACE_KEPT = Duration.ofSeconds(2);

	private final List<Entry> holders = new ArrayList<>();

	/** One entry for each instance, in order of arrival. */
	private final List<Entry> queue = new ArrayList<>();

	private final List<Entry> asRead;

	private final Optional<HoldId> dueAsRead;

	private final long now;

	private long takenAt;

	/** Leaves out the entries that have expired. */
	private LockState(List<Entry> stored, long takenAt, long now) {
		this.now = now;
		this.takenAt = takenAt;
		for (Entry entry : stored) {
			if (entry.expiry() > now) {
				(entry.holds() ? this.holders : this.queue).add(entry);
			}
		}
		this.asRead = entries();
		this.dueAsRead = due();
	}

	/** Returns the state of a key that has no record. */
	public static LockState free(long now) {
		return new LockState(List.of(), now, now);
	}

	/** Returns null if the record is not that of a lock. */
	public static @Nullable LockState parse(Versioned read) {
		Content content = read.content();
		List<Entry> stored = Entries.parse(content.value(), content.expiresAt());
		return (stored != null) ? new LockState(stored, content.since(), read.readAt()) : null;
	}

	/** As {@link #parse}, but such a record makes its key unavailable. */
	public static LockState of(Versioned read) {
		LockState state = parse(read);
		if (state == null) {
			throw new StoreException(StoreException.Kind.DENIED,
					"Its record in the store was written by something else. Delete the record, or let it expire", null);
		}
		return state;
	}

	public boolean holds(HoldId id) {
		return indexOfHolder(id) >= 0;
	}

	/**
	 * Lets the hold in if it is in already, or if it is next and fits.
	 * @param placeKept how long its instance stays in the queue if it is refused, or zero
	 */
	public boolean enter(HoldId id, Duration lease, Duration placeKept, int mostHolders) {
		if (extend(id, lease)) {
			return true;
		}
		int place = placeOf(id);
		boolean fits = this.holders.size() < mostHolders && fits(id);
		boolean admitted = fits && place == 0;
		if (admitted) {
			addHolder(id, after(lease));
		}
		else if (fits) {
			hurry(this.queue.subList(0, place));
		}
		if (admitted || placeKept.isZero()) {
			this.queue.removeIf((entry) -> entry.id().instanceId().equals(id.instanceId()));
		}
		else {
			keepPlace(place, id, placeKept);
		}
		return admitted;
	}

	/** An instance that asked for a long time to come back in may be dead by now. */
	private void hurry(List<Entry> places) {
		places.replaceAll((entry) -> new Entry(entry.id(), false, Math.min(entry.expiry(), after(PLACE_KEPT))));
	}

	/**
	 * A place is renewed only when half of its time is up, so most polls write nothing.
	 */
	private void keepPlace(int place, HoldId id, Duration kept) {
		Entry fresh = new Entry(id, false, after(kept));
		if (place == this.queue.size()) {
			this.queue.add(fresh);
			return;
		}
		Entry old = this.queue.get(place);
		if (!old.id().equals(id) || old.expiry() <= after(kept.dividedBy(2))) {
			this.queue.set(place, fresh);
		}
	}

	/** Returns the instance whose turn has come since the read. */
	Optional<String> instanceToWake() {
		return due().filter((id) -> !Optional.of(id).equals(this.dueAsRead)).map(HoldId::instanceId);
	}

	/** Returns the first in the queue, if it could enter now. */
	private Optional<HoldId> due() {
		return this.queue.stream().findFirst().map(Entry::id).filter(this::fits);
	}

	private boolean fits(HoldId id) {
		List<Mode> modes = Stream.concat(this.holders.stream().map(Entry::id), Stream.of(id))
			.map(HoldId::mode)
			.toList();
		long count = modes.contains(Mode.READER_GROUP) ? Long.MAX_VALUE : modes.size();
		return modes.stream().allMatch((mode) -> count <= mode.capacity());
	}

	/**
	 * Returns false if there is no such hold. Even a hold that is long enough gains a
	 * microsecond, so that the answer rests on a write: a read may show a hold that a
	 * failover will undo.
	 */
	boolean extend(HoldId id, Duration lease) {
		int index = indexOfHolder(id);
		if (index >= 0) {
			long expiry = Math.max(this.holders.get(index).expiry() + 1, after(lease));
			this.holders.set(index, new Entry(id, true, expiry));
		}
		return index >= 0;
	}

	/** As {@code LockExecutor.swap}. */
	boolean swap(HoldId from, HoldId to, Duration lease) {
		int index = indexOfHolder(from);
		if (index >= 0) {
			Entry old = this.holders.remove(index);
			addHolder(to, lease.isZero() ? old.expiry() : after(lease));
		}
		return extend(to, lease);
	}

	/** As {@code LockExecutor.release}. */
	public boolean leave(HoldId id, Duration keep) {
		this.queue.removeIf((entry) -> entry.id().equals(id));
		boolean held = this.holders.removeIf((entry) -> entry.id().equals(id));
		if (held && !keep.isZero()) {
			addHolder(id.kept(), after(keep));
		}
		return held;
	}

	private void addHolder(HoldId id, long expiry) {
		this.holders.removeIf((entry) -> entry.id().equals(id));
		this.holders.add(new Entry(id, true, expiry));
		this.takenAt = this.now;
	}

	private int indexOfHolder(HoldId id) {
		return holderIds().indexOf(id);
	}

	private long after(Duration time) {
		return this.now + TimeUnit.MICROSECONDS.convert(time);
	}

	public List<HoldId> holderIds() {
		return this.holders.stream().map(Entry::id).toList();
	}

	/** Returns how many instances are ahead of this hold's in the queue, or would be. */
	int placeOf(HoldId id) {
		return (int) this.queue.stream().takeWhile((entry) -> !entry.id().instanceId().equals(id.instanceId())).count();
	}

	long microsSinceTaken() {
		return this.now - this.takenAt;
	}

	/** Names a holder or, while the key is free, the instance whose turn it is. */
	@Nullable String holderName() {
		return entries().stream().findFirst().map((entry) -> entry.id().instanceName()).orElse(null);
	}

	Snapshot snapshot() {
		return new Snapshot(this.holders.stream()
			.map((entry) -> new Snapshot.Entry(entry.id(), Duration.of(entry.expiry() - this.now, ChronoUnit.MICROS)))
			.toList(), this.queue.stream().map(Entry::id).toList());
	}

	boolean hasChanged() {
		return !entries().equals(this.asRead);
	}

	/** Returns what to store, or null if nobody holds the key or waits for it. */
	public @Nullable Content toContent() {
		List<Entry> entries = entries();
		if (entries.isEmpty()) {
			return null;
		}
		long expiresAt = entries.stream().mapToLong(Entry::expiry).max().orElseThrow();
		return new Content(Entries.format(entries, expiresAt), this.takenAt, expiresAt);
	}

	private List<Entry> entries() {
		return Stream.concat(this.holders.stream(), this.queue.stream()).toList();
	}

}
