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
	 * @param further more tokens for permits, which a store may let in with the first
	 */
	record Approach(boolean firstTry, boolean queue, List<Token> further) {

		public Approach(boolean firstTry, boolean queue) {
			this(firstTry, queue, List.of());
		}

	}

	/** Hears of reasons to ask the store again. They are only hints. */
	interface Listener {

		/** The key may have been handed to this instance, or taken from it. */
		void wake(String key);

		/** Another server has taken over, which may lack any key. */
		void moved();

	}

}
