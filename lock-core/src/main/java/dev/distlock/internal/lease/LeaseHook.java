package dev.distlock.internal.lease;

import java.time.Duration;

import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;

/**
 * Takes part in a blocking caller's lease, on that caller's thread. Every bean of this
 * type is a hook.
 */
public interface LeaseHook {

	/** A lock is about to be asked for, unless this throws. */
	default void admit(LockPlan plan) {
	}

	/**
	 * A guarded lock was taken or re-entered. If this throws, the lock is given back.
	 * @param timeLeft of the caller's wait
	 * @return true if any of its keys was not guarded before
	 */
	default boolean guard(DefaultLease lease, Duration timeLeft) {
		return false;
	}

	/** The lock did not come at once, and the thread goes on waiting. */
	default void waiting(LockOptions lock) {
	}

	/** A key was newly taken or guarded. If this throws, the lock is given back. */
	default void acquired(DefaultLease lease) {
	}

	/**
	 * The thread has got the lease. The hook may {@link ThreadBinding#keep() keep} it.
	 */
	default void bound(ThreadBinding binding) {
	}

	/** Scoped work has ended. The hook may still keep its lease. */
	default void workEnded(ThreadBinding binding) {
	}

}
