package dev.distlock.internal.engine;

/** The one way to hear of a loss. It is told on any thread, and must not block. */
@FunctionalInterface
public interface Watcher {

	void lost();

	default void renewalFailed() {
	}

}
