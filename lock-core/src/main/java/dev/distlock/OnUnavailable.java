package dev.distlock;

/** What an annotated method does while the store cannot be reached. */
public enum OnUnavailable {

	/** Throw {@link LockUnavailableException}. */
	THROW,

	/**
	 * Run the method with no lock, once the store has been out of reach for two seconds.
	 * Any number of callers may then run it at the same time. The call still throws at
	 * shutdown, if the store answers with an error, or if the lock has a known holder.
	 */
	PROCEED

}
