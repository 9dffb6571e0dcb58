package dev.distlock.internal.store;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Runs the lock protocol against a store. No method blocks or throws. Each future ends
 * within about one command timeout, and fails only with a {@link StoreException}. Any
 * command may run twice, or late.
 */
public interface LockExecutor extends Inspector, AutoCloseable {

	/** Takes the key for the token, or extends it if the token has it already. */
	CompletableFuture<Attempt> acquire(String key, Token token, Duration lease, Approach approach);

	/** Extends a hold to at least the lease. Yields false if the token has none. */
	CompletableFuture<Boolean> renew(String key, Token token, Duration lease);

	/**
	 * Removes every trace of the token, and hands the key to the next in the queue.
	 * @param keep how much longer to keep others out, if the token held the key
	 * @return whether the token held the key; a failure if that is not known
	 */
	CompletableFuture<Boolean> release(String key, Token token, Duration keep);

	/**
	 * Issues a number above every one issued for the key before.
	 * @param least the lowest number to issue
	 * @return the number, or 0 if the token does not hold the key
	 */
	CompletableFuture<Long> fence(String key, Token token, long least);

	/**
	 * Reports keys that may have been handed to the instance. A report is only a hint.
	 * @return the action that ends the reports
	 */
	Runnable listen(String instanceId, Consumer<String> wakeUp);

	/** Returns a view that may send on the calling thread and block it. */
	default LockExecutor blocking() {
		return this;
	}

	@Override
	void close();

	/**
	 * How to ask for a key.
	 *
	 * @param firstTry the token has never been sent, so the key may simply be free
	 * @param queue whether to stay in the queue if refused
	 */
	record Approach(boolean firstTry, boolean queue) {
	}

}
