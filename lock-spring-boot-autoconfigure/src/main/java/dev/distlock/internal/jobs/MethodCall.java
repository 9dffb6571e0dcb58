package dev.distlock.internal.jobs;

import org.jspecify.annotations.Nullable;

/**
 * A call of a job's method, through whatever advice is left.
 *
 * @param <E> what it throws
 */
@FunctionalInterface
public interface MethodCall<E extends Throwable> {

	@Nullable Object run() throws E;

}
