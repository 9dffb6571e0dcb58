package dev.distlock.internal.store;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Runs the lock protocol against a store. No method throws, and none blocks unless its
 * caller says that it may. Each future ends within about one command timeout, and fails
 * only with a {@link StoreException}. Any command may run twice, or late.
 */
public interface LockExecutor extends Inspector, AutoCloseable {

	Capabilities capabilities();

	/** Takes the key for the hold id, or extends it if the hold id has it already. */
	CompletableFuture<AcquireResult> acquire(String key, HoldId id, Duration lease, AcquireOptions options);

	/**
	 * Whether a first try for the key can take the other key too, as one of
	 * {@link AcquireOptions#further()}. The answer may change.
	 */
	default boolean takesTogether(String key, String other) {
		return false;
	}

	/**
	 * Answers {@link Listener#next}: if this exclusive hold id is in the queue, a release
	 * in the next moments may give it the whole lease.
	 */
	default void ready(String key, HoldId id, Duration lease) {
	}

	/** Extends a hold to at least the lease. Yields false if the hold id has none. */
	CompletableFuture<Boolean> renew(String key, HoldId id, Duration lease);

	/**
	 * Removes every trace of the hold id, and hands the key to the next in the queue.
	 * @param keep how much longer to keep others out, if the hold id held the key. The
	 * hold is then replaced by {@link HoldId#kept()}, which no late command can extend or
	 * free
	 * @return whether the hold id held the key; a failure if that is not known
	 */
	CompletableFuture<Boolean> release(String key, HoldId id, Duration keep);

	/**
	 * Sends several releases, in as few round trips as the store can.
	 * @param mayBlock the calling thread will wait for the answers anyway, so the store
	 * may send the commands on that thread
	 * @return the answer to each release, in order
	 */
	default List<CompletableFuture<Boolean>> releaseAll(List<Release> releases, boolean mayBlock) {
		return releases.stream().map((release) -> release(release.key(), release.id(), release.keep())).toList();
	}

	/**
	 * Replaces an exclusive hold id with another, with no moment at which the key is
	 * free. If the new hold is shared, the waiters that fit beside it are let in.
	 * @param lease zero to keep the expiry
	 * @return whether the new hold id holds the key, also by an earlier run of this
	 * command
	 */
	CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease);

	/** Returns an object that is equal for all keys that one server decides. */
	default Object serverOf(String key) {
		return this;
	}

	/**
	 * Yields false only if the key's server gives no answer at all. It never fails.
	 */
	CompletableFuture<Boolean> reaches(String key);

	/**
	 * Issues a fencing token above every earlier one for the key.
	 * @param least the lowest token to issue
	 * @return the token, or 0 if the hold id does not hold the key
	 */
	CompletableFuture<Long> fence(String key, HoldId id, long least);

	/**
	 * Connects, unless an earlier use has, and passes the store's messages to the
	 * listener.
	 * @return the action that ends the messages and disconnects, until the next use
	 */
	Runnable start(String instanceId, Listener listener);

	/** As {@link #start}, but with no messages. Redlock starts its nodes in this way. */
	default Runnable connect() {
		return () -> {
		};
	}

	@Override
	void close();

	/** Hears the store's messages, any of which may come late, twice or never. */
	interface Listener {

		/** The key may have been given to this instance, or taken from it. */
		void wake(String key);

		/** This instance has come to the front of the key's queue. */
		void next(String key);

		/**
		 * A release gave the key to that hold id, for that lease. The message may be of
		 * any age.
		 */
		void granted(String key, String holdId, Duration lease);

		/** Messages arrive from now on, and earlier ones may have been lost. */
		void subscribed();

		/** Another server has taken over, which may lack any key. */
		void moved();

	}

}
