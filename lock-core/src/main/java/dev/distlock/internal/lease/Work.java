package dev.distlock.internal.lease;

import dev.distlock.Lease;
import org.jspecify.annotations.Nullable;

/**
 * What runs with a lease.
 *
 * @param <T> its result
 * @param <E> what it throws
 */
@FunctionalInterface
public interface Work<T extends @Nullable Object, E extends Throwable> {

	T run(Lease lease) throws E;

}
