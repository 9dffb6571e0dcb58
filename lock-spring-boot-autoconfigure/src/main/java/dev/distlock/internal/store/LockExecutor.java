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

	/** Takes the key for the token, or extends it if the token has it already. */
	CompletableFuture<AcquireResult> acquire(String key, HoldId token, Duration lease, AcquireOptions approach);

	/**
	 * Whether a first try for one key can take the other too, as a further one. The
	 * answer may change.
	 */
	default boolean takesTogether(String key, String other) {
		return false;
	}

	/**
	 * Answers {@link Listener#next}: if this exclusive token is in the queue, a release
	 * in the next moments may give it the whole lease.
	 */
	default void ready(String key, HoldId token, Duration lease) {
	}

	/** Extends a hold to at least the lease. Yields false if the token has none. */
	CompletableFuture<Boolean> renew(String key, HoldId token, Duration lease);

	/**
	 * Removes every trace of the token, and hands the key to the next in the queue.
	 * @param keep how much longer to keep others out, if the token held the key. The hold
	 * is then replaced by {@link HoldId#kept()}, which no late command can extend or free
	 * @return whether the token held the key; a failure if that is not known
	 */
	CompletableFuture<Boolean> release(String key, HoldId token, Duration keep);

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
	 * Puts one token in the place of an exclusive one, with no moment at which the key is
	 * free. If the new one is shared, it lets in those in the queue who fit.
	 * @param lease zero to keep the expiry
	 * @return whether the new token holds the key, also by an earlier run of this command
	 */
	CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease);

	/** Returns what is equal for the keys that one server decides. */
	default Object serverOf(String key) {
		return this;
	}

	/**
	 * Yields false only if the key's server gives no answer at all. It never fails.
	 */
	CompletableFuture<Boolean> reaches(String key);

	/**
	 * Issues a number above every one issued for the key before.
	 * @param least the lowest number to issue
	 * @return the number, or 0 if the token does not hold the key
	 */
	CompletableFuture<Long> fence(String key, HoldId token, long least);

	/**
	 * Connects, unless an earlier use has, and reports to the listener.
	 * @return the action that ends the reports and disconnects, until the next use
	 */
	Runnable start(String instanceId, Listener listener);

	/** As {@link #start}, for a node of a larger store, whose reports nobody needs. */
	default Runnable connect() {
		return () -> {
		};
	}

	@Override
	void close();

	/** Hears the store's messages, any of which may come late, twice or never. */
	interface Listener {

		/** The key may have been handed to this instance, or taken from it. */
		void wake(String key);

		/** This instance has come to the front of the key's queue. */
		void next(String key);

		/**
		 * At some time, the key was given to the token with that text, for that lease.
		 */
		void granted(String key, String token, Duration lease);

		/** Another server has taken over, which may lack any key. */
		void moved();

	}

}
