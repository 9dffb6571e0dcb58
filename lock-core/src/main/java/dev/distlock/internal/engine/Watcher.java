package dev.distlock.internal.engine;

import org.jspecify.annotations.Nullable;

/** The one way to hear of a loss. It is told on any thread, and must not block. */
@FunctionalInterface
public interface Watcher {

	void lost();

	default void renewalFailed() {
	}

	/** Returns the id of the trace whose work a loss concerns, if any. */
	default @Nullable String traceId() {
		return null;
	}

}
