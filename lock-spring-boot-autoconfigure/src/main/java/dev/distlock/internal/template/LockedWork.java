package dev.distlock.internal.template;

import java.util.function.Function;

import dev.distlock.Lease;
import dev.distlock.internal.lease.Work;
import org.jspecify.annotations.Nullable;

/**
 * What to run with a lock, and what to run without it.
 *
 * @param <T> the result of either
 */
@FunctionalInterface
public interface LockedWork<T extends @Nullable Object> extends Work<T, Throwable> {

	/** Called only if this lock was not acquired, never for a failure of the work. */
	default T refused(Throwable failure) throws Throwable {
		throw failure;
	}

	/** Converts the result of either. */
	default <R extends @Nullable Object> LockedWork<R> map(Function<T, R> conversion) {
		return new LockedWork<>() {
			@Override
			public R run(Lease lease) throws Throwable {
				return conversion.apply(LockedWork.this.run(lease));
			}

			@Override
			public R refused(Throwable failure) throws Throwable {
				return conversion.apply(LockedWork.this.refused(failure));
			}
		};
	}

}
