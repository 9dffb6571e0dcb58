package dev.distlock;

import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

/**
 * Which lock to take, and how. An immutable value: each option returns a changed copy. An
 * option that is not set comes from the {@code distributed-lock} settings.
 */
public final class LockRequest {

	/** Stops an endless source. The keys are counted once a resolver has merged them. */
	private static final int MAX_ELEMENTS = 1_000_000;

	private final Options options;

	private final List<String> keys;

	private LockRequest(List<String> keys, Options options) {
		this.keys = keys;
		this.options = options;
	}

	/**
	 * Requests one key, which is plain text.
	 * @throws IllegalArgumentException if the key is null or blank
	 */
	public static LockRequest of(String key) {
		return new LockRequest(List.of(text("key", key)), new Options());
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
		return new LockRequest(List.copyOf(distinct), new Options());
	}

	/**
	 * Requests the lock of {@code @DistributedLock(name = ...)} with no key: the name is
	 * the key, and selects the settings under {@code locks.<name>}.
	 * @throws IllegalArgumentException if the name is null or blank
	 */
	public static LockRequest named(String name) {
		return new LockRequest(List.of(), new Options()).name(name);
	}

	/** Sets the namespace: the lock's key becomes {@code name:key}. */
	public LockRequest name(String name) {
		return with((copy) -> copy.name = text("name", name).strip());
	}

	/** Sets how long to wait for a busy lock; zero tries once. */
	public LockRequest waitTime(Duration time) {
		return with((copy) -> copy.waitTime = time("waitTime", time));
	}

	/** Sets how long a crashed holder blocks others. A live holder's lease is renewed. */
	public LockRequest leaseTime(Duration time) {
		return with((copy) -> copy.leaseTime = time("leaseTime", time));
	}

	/** Sets how long others stay out after the acquisition, even if it is released. */
	public LockRequest minHoldTime(Duration time) {
		return with((copy) -> copy.minHoldTime = time("minHoldTime", time));
	}

	/**
	 * Makes the minimum hold apply only if the work succeeds. Closing a lease from
	 * {@code acquire}, or unlocking a {@code Lock}, counts as a success.
	 */
	public LockRequest minHoldOnlyOnSuccess() {
		return with((copy) -> copy.minHoldOnlyOnSuccess = true);
	}

	/** Sets when renewal stops and the lock is lost, even if it is still in use. */
	public LockRequest maxHoldTime(Duration time) {
		return with((copy) -> copy.maxHoldTime = time("maxHoldTime", time));
	}

	/** Asks for a {@link Lease#fencingToken() fencing token}. */
	public LockRequest fenced() {
		return with((copy) -> copy.fenced = true);
	}

	/**
	 * Makes a transaction under the lock roll back if another holder has taken over. It
	 * needs an exclusive lock that belongs to the thread: one from {@code execute} or
	 * {@code asLock}.
	 * @see DistributedLock#guardCommit()
	 */
	public LockRequest guardCommit() {
		return with((copy) -> copy.guardCommit = true);
	}

	/** Makes it a read lock, which other shared holders may hold at the same time. */
	public LockRequest shared() {
		return with((copy) -> copy.shared = true);
	}

	/** Makes it shared by at most that many holders. */
	public LockRequest permits(int permits) {
		if (permits < 1) {
			throw new IllegalArgumentException("permits must be 1 or more, but is " + permits);
		}
		return with((copy) -> copy.permits = permits).shared();
	}

	/** Sets what the holder is told of a loss. */
	public LockRequest onLost(OnLost policy) {
		return with((copy) -> copy.onLost = Objects.requireNonNull(policy, "policy"));
	}

	/** Sets whether the lock is kept until the caller's transaction completes. */
	public LockRequest holdUntilCommit(boolean hold) {
		return with((copy) -> copy.holdUntilCommit = hold);
	}

	/**
	 * With false, says that the lock guards nothing in the database.
	 * @see DistributedLock#freshReads()
	 */
	public LockRequest freshReads(boolean fresh) {
		return with((copy) -> copy.freshReads = fresh);
	}

	/**
	 * Sets whether the lock refreshes the JPA entities that the thread has loaded, and
	 * bypasses Hibernate's caches.
	 */
	public LockRequest refreshEntities(boolean refresh) {
		return with((copy) -> copy.refreshEntities = refresh);
	}

	/** Sets when a long hold is logged; zero for never. */
	public LockRequest warnAfter(Duration time) {
		return with((copy) -> copy.warnAfter = time("warnAfter", time));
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
		return this.options.name;
	}

	/** Returns the wait time, or null if it is not set. */
	public @Nullable Duration getWaitTime() {
		return this.options.waitTime;
	}

	/** Returns the lease time, or null if it is not set. */
	public @Nullable Duration getLeaseTime() {
		return this.options.leaseTime;
	}

	/** Returns the minimum hold time, or null if it is not set. */
	public @Nullable Duration getMinHoldTime() {
		return this.options.minHoldTime;
	}

	/** Returns the maximum hold time, or null if it is not set. */
	public @Nullable Duration getMaxHoldTime() {
		return this.options.maxHoldTime;
	}

	/** Tells whether a fencing token is asked for. */
	public boolean isFenced() {
		return this.options.fenced;
	}

	/** Tells whether the commit guard is asked for. */
	public boolean isGuardCommit() {
		return this.options.guardCommit;
	}

	/** Tells whether it is a read lock or has permits. */
	public boolean isShared() {
		return this.options.shared;
	}

	/** Returns the number of permits, or null if it is not set. */
	public @Nullable Integer getPermits() {
		return this.options.permits;
	}

	/** Tells whether the minimum hold applies only after a success. */
	public boolean isMinHoldOnlyOnSuccess() {
		return this.options.minHoldOnlyOnSuccess;
	}

	/** Returns what the holder is told of a loss, or null if it is not set. */
	public @Nullable OnLost getOnLost() {
		return this.options.onLost;
	}

	/** Returns whether a transaction keeps the lock, or null if it is not set. */
	public @Nullable Boolean getHoldUntilCommit() {
		return this.options.holdUntilCommit;
	}

	/** Returns whether reads must be fresh, or null if it is not set. */
	public @Nullable Boolean getFreshReads() {
		return this.options.freshReads;
	}

	/** Returns whether entities are refreshed, or null if it is not set. */
	public @Nullable Boolean getRefreshEntities() {
		return this.options.refreshEntities;
	}

	/** Returns when a long hold is logged, or null if it is not set. */
	public @Nullable Duration getWarnAfter() {
		return this.options.warnAfter;
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof LockRequest that && this.keys.equals(that.keys)
				&& this.options.values().equals(that.options.values());
	}

	@Override
	public int hashCode() {
		return 31 * this.keys.hashCode() + this.options.values().hashCode();
	}

	@Override
	public String toString() {
		return ("LockRequest" + this.keys + this.options.values()).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
	}

	private LockRequest with(Consumer<Options> change) {
		Options copy = this.options.copy();
		change.accept(copy);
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

	/** Changed only before the request that holds it is constructed. */
	private static final class Options implements Cloneable {

		@Nullable String name;

		@Nullable Duration waitTime;

		@Nullable Duration leaseTime;

		@Nullable Duration minHoldTime;

		@Nullable Duration maxHoldTime;

		boolean fenced;

		boolean guardCommit;

		boolean shared;

		@Nullable Integer permits;

		boolean minHoldOnlyOnSuccess;

		@Nullable OnLost onLost;

		@Nullable Boolean holdUntilCommit;

		@Nullable Boolean freshReads;

		@Nullable Boolean refreshEntities;

		@Nullable Duration warnAfter;

		Options copy() {
			try {
				return (Options) clone();
			}
			catch (CloneNotSupportedException ex) {
				throw new AssertionError(ex);
			}
		}

		Map<String, ?> values() {
			Map<String, @Nullable Object> values = new LinkedHashMap<>();
			values.put("name", this.name);
			values.put("waitTime", this.waitTime);
			values.put("leaseTime", this.leaseTime);
			values.put("minHoldTime", this.minHoldTime);
			values.put("maxHoldTime", this.maxHoldTime);
			values.put("fenced", this.fenced);
			values.put("guardCommit", this.guardCommit ? true : null);
			values.put("shared", this.shared);
			values.put("permits", this.permits);
			values.put("minHoldOnlyOnSuccess", this.minHoldOnlyOnSuccess ? true : null);
			values.put("onLost", this.onLost);
			values.put("holdUntilCommit", this.holdUntilCommit);
			values.put("freshReads", this.freshReads);
			values.put("refreshEntities", this.refreshEntities);
			values.put("warnAfter", this.warnAfter);
			values.values().removeIf(Objects::isNull);
			return values;
		}

	}

}
