package dev.distlock;

/**
 * Work that runs under a lock and has no result.
 *
 * @param <E> what the work throws
 */
@FunctionalInterface
public interface LockAction<E extends Exception> {

	/** Does the work. The lease is closed for it afterwards. */
	void run(Lease lease) throws E;

}
