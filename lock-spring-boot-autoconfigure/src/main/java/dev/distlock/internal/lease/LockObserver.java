package dev.distlock.internal.lease;

import java.time.Duration;
import java.util.function.Consumer;

import dev.distlock.internal.options.LockPlan;

/** Is told what happens to each call that takes a key. Its failures are only logged. */
public interface LockObserver {

	/** Called on the caller's thread. The result is given the outcome of the wait. */
	Consumer<Outcome> waiting(LockPlan lock);

	default void released(LockPlan lock, Duration held) {
	}

	default void lost(LockPlan lock, Duration held) {
	}

	default void renewalFailed(LockPlan lock) {
	}

}
