package dev.distlock.internal.template;

import dev.distlock.internal.options.LockOptions;

/** Looks after what a blocking caller's thread has bound. It is called on that thread. */
public interface ThreadHook {

	ThreadHook NONE = new ThreadHook() {
	};

	/** The lock did not come at once, and the thread goes on waiting. */
	default void waiting(LockOptions lock) {
	}

	/** A key was newly taken. If this throws, the lock is given back. */
	default void acquired(LockOptions lock) {
	}

}
