package dev.distlock.internal.options;

import dev.distlock.internal.store.HoldId;

/** What sets a call apart from an ordinary one. No user can choose it. */
public sealed interface Purpose {

	/** Whether the lock is exclusive even if the request or the settings give permits. */
	default boolean isAlwaysExclusive() {
		return !(this instanceof OwnTransaction);
	}

	enum Role implements Purpose {

		/** The write half of a {@code ReadWriteLock}. */
		WRITER,

		/** A call through another library's interface, whose rules apply. */
		ADAPTER,

		/** A candidate for leader. */
		LEADER

	}

	/** The call takes the place of a handed-over lease, which left this marker. */
	record Resume(HoldId marker) implements Purpose {
	}

	/**
	 * The locked method suspends its caller's transaction.
	 *
	 * @param name of the transaction that the method begins instead, if it begins one
	 */
	record OwnTransaction(String name) implements Purpose {
	}

}
