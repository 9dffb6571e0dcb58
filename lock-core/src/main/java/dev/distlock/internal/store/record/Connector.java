package dev.distlock.internal.store.record;

import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

/**
 * Gives the executor's threads their {@link RecordStore}. A store that any thread can
 * call needs only {@code (work) -> work.accept(store)}. The rest is for a store whose
 * connections are scarce: a thread takes a command only once it has a connection, so no
 * command is stuck behind a wait for one.
 */
@FunctionalInterface
public interface Connector {

	/**
	 * Waits for the main connection, and runs the work on it. If connecting fails, it
	 * pauses and returns. Only one thread at a time calls it.
	 */
	void withMain(Consumer<RecordStore> work);

	/** As {@link #withMain}, on a further connection, for any number of threads. */
	default void withSpare(Consumer<RecordStore> work) {
		withMain(work);
	}

	/** Whether {@link #listen} can hear anything now. It does not block. */
	default boolean canListen() {
		return false;
	}

	/**
	 * Blocks, and passes on each key for which {@link RecordStore#wake} names this
	 * instance, until {@code goOn} says no. It may return earlier, and does not throw.
	 */
	default void listen(String instanceId, Consumer<String> keys, BooleanSupplier goOn) {
	}

	/** Connects or throws, and returns the action that disconnects. */
	default Runnable start() {
		return () -> {
		};
	}

	/** Follows each command, on its thread. The failure is null if it succeeded. */
	default void commandEnded(@Nullable Throwable failure) {
	}

	/** Returns why connections have been failing, for an error message. */
	default @Nullable Throwable lastFailure() {
		return null;
	}

	/**
	 * Whether the server is known to be out of reach, and not merely busy. Only then may
	 * a method proceed without its lock.
	 */
	default boolean isUnreachable() {
		return false;
	}

}
