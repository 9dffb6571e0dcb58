package dev.distlock.internal.lease;

import java.time.Duration;

import dev.distlock.internal.options.LockPlan;

/** Is told what happens to each call that takes a key. Its failures are only logged. */
public interface LockObserver {

	/** Called on the caller's thread. */
	Call waiting(LockPlan lock);

	/** Is told the rest about one call, on threads that must not be blocked. */
	@FunctionalInterface
	interface Call {

		/** The wait has ended. */
		void ended(Outcome outcome);

		default void released(Duration held) {
		}

		default void lost(Duration held) {
		}

		default void renewalFailed() {
		}

		/** Of the waits in one deadlock, only one is told. */
		default void deadlocked() {
		}

	}

}
