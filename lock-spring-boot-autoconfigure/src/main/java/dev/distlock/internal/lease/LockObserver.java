package dev.distlock.internal.lease;

import java.util.function.Consumer;

/** Is told what happens to locks, by their label. Its failures are only logged. */
public interface LockObserver {

	/** Called on the caller's thread. The result is given the outcome of the wait. */
	Consumer<Outcome> waiting(String lock);

	default void released(String lock, long heldNanos) {
	}

	default void lost(String lock) {
	}

	default void renewalFailed(String lock) {
	}

}
