package dev.distlock.internal.store;

import java.util.List;

/**
 * How to ask a store for a key. Only {@code queue} binds the store; it may ignore the
 * rest.
 *
 * @param firstTry the hold id has never been sent, and may take a free key without a look
 * at the queue
 * @param queue whether to stay in the key's queue if refused
 * @param routine nothing suggests that the key is free, so the store may put the command
 * off for a few milliseconds and batch it
 * @param fenced whether a fencing token is wanted, which the store may issue with the win
 * @param mayBlock the calling thread will wait for the answer anyway, so the store may
 * send the command on that thread
 * @param further what the store may take in the same command, in order: more permits of
 * the same key, or other exclusive keys
 * @param awaitedKeys how many keys this instance waits for. The more there are, the less
 * often the store should have each one polled
 */
public record AcquireOptions(boolean firstTry, boolean queue, boolean routine, boolean fenced, boolean mayBlock,
		List<Further> further, int awaitedKeys) {

	public AcquireOptions(boolean firstTry, boolean queue) {
		this(firstTry, queue, 1);
	}

	public AcquireOptions(boolean firstTry, boolean queue, int awaitedKeys) {
		this(firstTry, queue, false, false, false, List.of(), awaitedKeys);
	}

	/** A key, and the hold id to take it with. */
	public record Further(String key, HoldId id) {

	}

}
