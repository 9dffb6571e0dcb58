package dev.distlock.internal.lease;

import dev.distlock.internal.options.LockOptions;

/**
 * Takes part in a blocking caller's lease, on that caller's thread. Every bean of this
 * type is a hook.
 */
public interface LeaseHook {

	/** The lock did not come at once, and the thread goes on waiting. */
	default void waiting(LockOptions lock) {
	}

	/** A key was newly taken. If this throws, the lock is given back. */
	default void acquired(LockOptions lock) {
	}

	/**
	 * Scoped work has ended.
	 * @return true if this hook will unbind and release the lease later
	 */
	default boolean keep(ThreadBinding binding) {
		return false;
	}

}
