package dev.distlock;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A held lock. It is renewed in the background until it is closed or lost. Thread-safe.
 */
public interface Lease extends AutoCloseable {

	/** Returns the locked keys in sorted order, each with its name but not the prefix. */
	List<String> keys();

	/**
	 * Tells whether the lock is still held, with no I/O. It turns false on this process's
	 * own clock before the key can expire in the store, and never turns true again.
	 */
	boolean isHeld();

	/**
	 * Does nothing while {@link #isHeld()}. Call it before a step that cannot be undone.
	 * @throws LockLostException if the lease is lost or closed
	 */
	void ensureHeld();

	/**
	 * Returns, with no I/O, a number above that of every earlier holder of the key. A
	 * resource that refuses a number below the highest it has seen is safe from a holder
	 * that stalled past its lease.
	 * @throws IllegalStateException if the lock is not fenced, or has several keys
	 */
	long fencingToken();

	/**
	 * As {@link #fencingToken()}, for one of the {@link #keys()}.
	 * @throws IllegalArgumentException for any other key
	 */
	long fencingToken(String key);

	/**
	 * Runs the listener once, on a library thread, if the lease is lost before it is
	 * released. If it is lost already, the listener runs at once on this thread.
	 */
	void onLost(Runnable listener);

	/**
	 * Releases the lock, from any thread, and blocks for at most one command timeout. If
	 * the store cannot be reached, the release goes on in the background. A second call
	 * does nothing. An exclusive lock that was taken inside a transaction stays taken
	 * until that completes.
	 * @throws LockLostException if the lock had been lost, unless {@code on-lost} is
	 * {@code log}
	 */
	@Override
	void close();

	/**
	 * As {@link #close()}, without blocking. Cancelling the future does not stop the
	 * release.
	 * @return completes on a library thread, or fails with what {@code close} would throw
	 */
	CompletableFuture<Void> closeAsync();

	/**
	 * Ends this lease, but keeps the lock taken for whoever brings the result to
	 * {@link LockTemplate#resume(String)}, on any instance. Nothing renews it meanwhile.
	 * It blocks for a round trip, and a later {@link #close()} does nothing.
	 * @param time after which the lock is free, if nobody has resumed it; 100 ms or more
	 * @return text that is safe in a URL. Treat it as a password: it works once, for
	 * anybody
	 * @throws IllegalStateException unless this is an open, exclusive lease on one key,
	 * from {@code acquire} or {@code resume}, on a store that offers this; the lease
	 * stays as it was
	 * @throws LockLostException if the lock had been lost
	 * @throws LockUnavailableException if the store gave no usable answer; the lock is
	 * then released
	 */
	String handOver(Duration time);

}
