package dev.distlock;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

import org.jspecify.annotations.Nullable;

/**
 * Which lock to take, and how. An immutable value: each option returns a changed copy. An
 * option that is not set comes from the {@code distributed-lock} settings.
 */
public final class LockRequest {

	/** Stops an endless source. The keys are counted once a resolver has merged them. */
	private static final int MAX_ELEMENTS = 1_000_000;

	/** Those that are set, by the name of the method that sets them. */
	private final Map<String, Object> options;

	private final List<String> keys;

	private LockRequest(List<String> keys, Map<String, Object> options) {
		this.keys = keys;
		this.options = options;
	}

	/**
	 * Requests one key, which is plain text.
	 * @throws IllegalArgumentException if the key is null or blank
	 */
	public static LockRequest of(String key) {
		return new LockRequest(List.of(text("key", key)), Map.of());
	}

	/**
	 * Requests up to 1,000 keys, all or none. Their order and duplicates do not matter.
	 * @throws IllegalArgumentException if there is no key, or one is null or blank
	 */
	public static LockRequest of(Collection<String> keys) {
		if (keys == null || keys.isEmpty()) {
			throw new IllegalArgumentException("A lock needs at least one key");
		}
		Set<String> distinct = new TreeSet<>();
		int read = 0;
		for (String key : keys) {
			distinct.add(text("key", key));
			if (++read == MAX_ELEMENTS) {
				throw new IllegalArgumentException(
						"One lock can have at most 1,000 keys. Work in batches, or lock a coarser key");
			}
		}
		return new LockRequest(List.copyOf(distinct), Map.of());
	}

	/**
	 * Requests the lock of {@code @DistributedLock(name = ...)} with no key: the name is
	 * the key, and selects the settings under {@code locks.<name>}.
	 * @throws IllegalArgumentException if the name is null or blank
	 */
	public static LockRequest named(String name) {
		return new LockRequest(List.of(), Map.of()).name(name);
	}

	/** Sets the namespace: the lock's key becomes {@code name:key}. */
	public LockRequest name(String name) {
		return with("name", text("name", name).strip());
	}

	/** Sets how long to wait for a busy lock; zero tries once. */
	public LockRequest waitTime(Duration time) {
		return with("waitTime", time("waitTime", time));
	}

	/** Sets how long a crashed holder blocks others. A live holder's lease is renewed. */
	public LockRequest leaseTime(Duration time) {
		return with("leaseTime", time("leaseTime", time));
	}

	/** Sets how long others stay out after the acquisition, even if it is released. */
	public LockRequest minHoldTime(Duration time) {
		return with("minHoldTime", time("minHoldTime", time));
	}

	/**
	 * Makes the minimum hold apply only if the work succeeds. Closing a lease from
	 * {@code acquire}, or unlocking a {@code Lock}, counts as a success.
	 */
	public LockRequest minHoldOnlyOnSuccess() {
		return with("minHoldOnlyOnSuccess", true);
	}

	/** Sets when renewal stops and the lock is lost, even if it is still in use. */
	public LockRequest maxHoldTime(Duration time) {
		return with("maxHoldTime", time("maxHoldTime", time));
	}

	/** Asks for a {@link Lease#fencingToken() fencing token}. */
	public LockRequest fenced() {
		return with("fenced", true);
	}

	/**
	 * Makes a transaction under the lock roll back if another holder has taken over. It
	 * needs an exclusive lock that belongs to the thread: one from {@code execute} or
	 * {@code asLock}.
	 * @see DistributedLock#guardCommit()
	 */
	public LockRequest guardCommit() {
		return with("guardCommit", true);
	}

	/** Makes it a read lock, which other shared holders may hold at the same time. */
	public LockRequest shared() {
		return with("shared", true);
	}

	/** Makes it shared by at most that many holders. */
	public LockRequest permits(int permits) {
		if (permits < 1) {
			throw new IllegalArgumentException("permits must be 1 or more, but is " + permits);
		}
		return with("permits", permits).shared();
	}

	/** Sets what the holder is told of a loss. */
	public LockRequest onLost(OnLost policy) {
		return with("onLost", Objects.requireNonNull(policy, "policy"));
	}

	/** Sets whether the lock is kept until the caller's transaction completes. */
	public LockRequest holdUntilCommit(boolean hold) {
		return with("holdUntilCommit", hold);
	}

	/**
	 * With false, says that the lock guards nothing in the database.
	 * @see DistributedLock#freshReads()
	 */
	public LockRequest freshReads(boolean fresh) {
		return with("freshReads", fresh);
	}

	/**
	 * Sets whether the lock refreshes the JPA entities that the thread has loaded, and
	 * bypasses Hibernate's caches.
	 */
	public LockRequest refreshEntities(boolean refresh) {
		return with("refreshEntities", refresh);
	}

	/** Sets when a long hold is logged; zero for never. */
	public LockRequest warnAfter(Duration time) {
		return with("warnAfter", time("warnAfter", time));
	}

	/**
	 * Returns the keys, distinct and sorted, without the name; none if the name is the
	 * key.
	 */
	public List<String> getKeys() {
		return this.keys;
	}

	/** Returns the name, or null if it is not set. */
	public @Nullable String getName() {
		return (String) this.options.get("name");
	}

	/** Returns the wait time, or null if it is not set. */
	public @Nullable Duration getWaitTime() {
		return (Duration) this.options.get("waitTime");
	}

	/** Returns the lease time, or null if it is not set. */
	public @Nullable Duration getLeaseTime() {
		return (Duration) this.options.get("leaseTime");
	}

	/** Returns the minimum hold time, or null if it is not set. */
	public @Nullable Duration getMinHoldTime() {
		return (Duration) this.options.get("minHoldTime");
	}

	/** Returns the maximum hold time, or null if it is not set. */
	public @Nullable Duration getMaxHoldTime() {
		return (Duration) this.options.get("maxHoldTime");
	}

	/** Tells whether a fencing token is asked for. */
	public boolean isFenced() {
		return this.options.containsKey("fenced");
	}

	/** Tells whether the commit guard is asked for. */
	public boolean isGuardCommit() {
		return this.options.containsKey("guardCommit");
	}

	/** Tells whether it is a read lock or has permits. */
	public boolean isShared() {
		return this.options.containsKey("shared");
	}

	/** Returns the number of permits, or null if it is not set. */
	public @Nullable Integer getPermits() {
		return (Integer) this.options.get("permits");
	}

	/** Tells whether the minimum hold applies only after a success. */
	public boolean isMinHoldOnlyOnSuccess() {
		return this.options.containsKey("minHoldOnlyOnSuccess");
	}

	/** Returns what the holder is told of a loss, or null if it is not set. */
	public @Nullable OnLost getOnLost() {
		return (OnLost) this.options.get("onLost");
	}

	/** Returns whether a transaction keeps the lock, or null if it is not set. */
	public @Nullable Boolean getHoldUntilCommit() {
		return (Boolean) this.options.get("holdUntilCommit");
	}

	/** Returns whether reads must be fresh, or null if it is not set. */
	public @Nullable Boolean getFreshReads() {
		return (Boolean) this.options.get("freshReads");
	}

	/** Returns whether entities are refreshed, or null if it is not set. */
	public @Nullable Boolean getRefreshEntities() {
		return (Boolean) this.options.get("refreshEntities");
	}

	/** Returns when a long hold is logged, or null if it is not set. */
	public @Nullable Duration getWarnAfter() {
		return (Duration) this.options.get("warnAfter");
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof LockRequest that && this.keys.equals(that.keys) && this.options.equals(that.options);
	}

	@Override
	public int hashCode() {
		return 31 * this.keys.hashCode() + this.options.hashCode();
	}

	@Override
	public String toString() {
		return ("LockRequest" + this.keys + this.options).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
	}

	private LockRequest with(String option, Object value) {
		Map<String, Object> copy = new TreeMap<>(this.options);
		copy.put(option, value);
		return new LockRequest(this.keys, copy);
	}

	private static String text(String what, @Nullable String text) {
		if (text == null || text.isBlank()) {
			throw new IllegalArgumentException(
					"A lock's " + what + " must not be " + ((text == null) ? "null" : "blank"));
		}
		return text;
	}

	private static Duration time(String what, @Nullable Duration time) {
		if (time == null || time.isNegative()) {
			throw new IllegalArgumentException(what + " must be zero or more, but is " + time);
		}
		return time;
	}

}
