package dev.distlock.internal.store;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Runs the lock protocol against a store. No method throws, and none blocks but on a
 * {@link CallerThread}. Each future ends within about one command timeout, and fails only
 * with a {@link StoreException}. Any command may run twice, or late.
 */
public interface LockExecutor extends Inspector, AutoCloseable {

	Capabilities capabilities();

	/** Takes the key for the token, or extends it if the token has it already. */
	CompletableFuture<Attempt> acquire(String key, Token token, Duration lease, Approach approach);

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
	default void ready(String key, Token token, Duration lease) {
	}

	/** Extends a hold to at least the lease. Yields false if the token has none. */
	CompletableFuture<Boolean> renew(String key, Token token, Duration lease);

	/**
	 * Removes every trace of the token, and hands the key to the next in the queue.
	 * @param keep how much longer to keep others out, if the token held the key. The hold
	 * is then replaced by {@link Token#kept()}, which no late command can extend or free
	 * @return whether the token held the key; a failure if that is not known
	 */
	CompletableFuture<Boolean> release(String key, Token token, Duration keep);

	/**
	 * Puts one token in the place of an exclusive one, with no moment at which the key is
	 * free. If the new one is shared, it lets in those in the queue who fit.
	 * @param lease zero to keep the expiry
	 * @return whether the new token holds the key, also by an earlier run of this command
	 */
	CompletableFuture<Boolean> swap(String key, Token from, Token to, Duration lease);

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
	CompletableFuture<Long> fence(String key, Token token, long least);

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

	/**
	 * How to ask for a key.
	 *
	 * @param firstTry the token has never been sent, and may take a free key without a
	 * look at the queue
	 * @param queue whether to stay in the queue if refused
	 * @param routine nothing suggests that the key is free, so the command may be put off
	 * for a few milliseconds
	 * @param fenced whether a fencing token is wanted, which a store may issue with the
	 * win
	 * @param further what a store may take with the first, in order: more permits of the
	 * same key, or other keys for exclusive tokens
	 */
	record Approach(boolean firstTry, boolean queue, boolean routine, boolean fenced, List<Further> further) {

		public Approach(boolean firstTry, boolean queue) {
			this(firstTry, queue, false, false, List.of());
		}

	}

	/** A key, and the token to take it with. */
	record Further(String key, Token token) {
	}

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
