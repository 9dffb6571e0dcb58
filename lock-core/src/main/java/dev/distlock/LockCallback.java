package dev.distlock;

import org.jspecify.annotations.Nullable;

/**
 * Work that runs under a lock and returns a result.
 *
 * @param <T> the result
 * @param <E> what the work throws
 */
@FunctionalInterface
public interface LockCallback<T extends @Nullable Object, E extends Exception> {

	/** Does the work. The lease is closed for it afterwards. */
	T call(Lease lease) throws E;

}
