package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.HoldId;

/** How a caller's use of a key ends, which decides what is left in the store. */
public sealed interface Ending {

	/** The endings that release the key. */
	enum Released implements Ending {

		/** Work has run. The key stays taken until its minimum hold is over. */
		COMPLETED,

		/** Work has run, and has not earned the minimum hold. */
		FAILED,

		/**
		 * The caller never got the lease. No minimum hold applies, and a lease that was
		 * being resumed can be resumed again.
		 */
		UNUSED

	}

	/** The marker takes the place of the hold, and keeps the key for that time. */
	record HandedOver(HoldId marker, Duration time) implements Ending {

	}

}
