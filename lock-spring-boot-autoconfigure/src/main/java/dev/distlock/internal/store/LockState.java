package dev.distlock.internal.store;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/**
 * One key's holders and queue, with the rules for who may enter. Times are microseconds
 * on the store's clock. Not thread-safe.
 */
public final class LockState {

	/** How long the queue keeps the place of an instance that has stopped asking. */
	private static final long PLACE_KEPT = TimeUnit.SECONDS.toMicros(2);

	private final Map<HoldId, Entry> holders = new LinkedHashMap<>();

	/** By instance id, in order of arrival. */
	private final Map<String, Entry> queue = new LinkedHashMap<>();

	private final int mostHolders;

	private long now;

	public LockState(int mostHolders, List<Entry> entries) {
		this.mostHolders = mostHolders;
		for (Entry entry : entries) {
			if (entry.holds()) {
				this.holders.put(entry.token(), entry);
			}
			else {
				this.queue.put(entry.token().instanceId(), entry);
			}
		}
	}

	/** Sets the time, and drops what has expired by then. */
	public void advanceTo(long now) {
		this.now = now;
		this.holders.values().removeIf((entry) -> entry.expiry() <= now);
		this.queue.values().removeIf((entry) -> entry.expiry() <= now);
	}

	public boolean holds(HoldId token) {
		return this.holders.containsKey(token);
	}

	/** Lets the token in if it is in already, or is next and fits. */
	public boolean enter(HoldId token, Duration lease, boolean stay) {
		if (extend(token, lease)) {
			return true;
		}
		boolean admitted = placeOf(token) == 0 && fits(token);
		if (admitted) {
			this.holders.put(token, new Entry(token, true, after(lease)));
		}
		if (admitted || !stay) {
			this.queue.remove(token.instanceId());
		}
		else {
			// Most polls change nothing, so that a store need not write.
			this.queue.merge(token.instanceId(), new Entry(token, false, this.now + PLACE_KEPT), (old,
					fresh) -> (old.token().equals(token) && old.expiry() - this.now > PLACE_KEPT / 2) ? old : fresh);
		}
		return admitted;
	}

	/** Never shortens a hold. Returns false if the token has none. */
	public boolean extend(HoldId token, Duration lease) {
		return this.holders.computeIfPresent(token,
				(same, old) -> new Entry(token, true, Math.max(old.expiry(), after(lease)))) != null;
	}

	/** As {@code LockExecutor.swap}. */
	public boolean swap(HoldId from, HoldId to, Duration lease) {
		Entry old = this.holders.remove(from);
		if (old != null) {
			this.holders.put(to, new Entry(to, true, lease.isZero() ? old.expiry() : after(lease)));
		}
		return extend(to, lease);
	}

	/** Returns how many instances are ahead of the token's, or would be. */
	public long placeOf(HoldId token) {
		return this.queue.keySet().stream().takeWhile((id) -> !id.equals(token.instanceId())).count();
	}

	private boolean fits(HoldId token) {
		List<Mode> modes = Stream.concat(this.holders.keySet().stream(), Stream.of(token)).map(HoldId::mode).toList();
		long count = modes.contains(Mode.READER_GROUP) ? Long.MAX_VALUE : modes.size();
		return modes.size() <= this.mostHolders && modes.stream().allMatch((mode) -> count <= mode.capacity());
	}

	/** Returns whether the token held the key. */
	public boolean leave(HoldId token, Duration keep) {
		this.queue.values().removeIf((entry) -> entry.token().equals(token));
		boolean held = this.holders.remove(token) != null;
		if (held && !keep.isZero()) {
			this.holders.put(token.kept(), new Entry(token.kept(), true, after(keep)));
		}
		return held;
	}

	private long after(Duration time) {
		return this.now + TimeUnit.MICROSECONDS.convert(time);
	}

	public Set<HoldId> tokens() {
		return Set.copyOf(this.holders.keySet());
	}

	/** Names a holder or, while the key is free, the instance whose turn it is. */
	public @Nullable String holderName() {
		return entries().stream().findFirst().map((entry) -> entry.token().instanceName()).orElse(null);
	}

	/** Returns the holders, and then the queue. */
	public List<Entry> entries() {
		return Stream.concat(this.holders.values().stream(), this.queue.values().stream()).toList();
	}

	public Snapshot snapshot() {
		return new Snapshot(this.holders.values()
			.stream()
			.map((it) -> new Snapshot.Entry(it.token(), Duration.of(it.expiry() - this.now, ChronoUnit.MICROS)))
			.toList(), this.queue.values().stream().map(Entry::token).toList());
	}

	/** A hold, or a place in the queue. */
	public record Entry(HoldId token, boolean holds, long expiry) {
	}

}
