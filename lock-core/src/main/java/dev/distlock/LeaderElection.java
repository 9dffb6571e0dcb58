package dev.distlock;

import java.util.Optional;

/**
 * Chooses one leader among the instances that stand for a name. The leader holds the
 * exclusive lock whose key is that name, with the settings of {@code locks.<name>} and
 * without the default {@code max-hold-time}. Thread-safe.
 */
public interface LeaderElection {

	/**
	 * Stands from when the application has started until the result or the application is
	 * closed, and again after each term and each outage. It does not block.
	 * @throws IllegalArgumentException if the name is not a valid key
	 */
	Candidacy stand(String name, Listener listener);

	/**
	 * Is told of each term's beginning and end, in turn, on the candidacy's own thread.
	 */
	@FunctionalInterface
	interface Listener {

		/**
		 * Starts the leader's work. It should return soon, or at the latest once the term
		 * is not active: {@link #deposed()} waits for it. If it throws, the term ends.
		 */
		void elected(Term term);

		/**
		 * Stops the leader's work. After a step-down, the lock is kept until this
		 * returns. After a loss, it is called just before the lock can expire, and a
		 * successor does not wait for it.
		 */
		default void deposed() {
		}

	}

	/** One unbroken stretch of leadership. */
	interface Term {

		/** Tells, with no I/O, whether it goes on. It never turns true again. */
		boolean isActive();

		/** Returns a number above that of every earlier term for the name. */
		long fencingToken();

		/**
		 * Ends this term without blocking. The candidate stands again behind the others.
		 */
		void stepDown();

	}

	/** One instance's standing for a name. */
	interface Candidacy extends AutoCloseable {

		/** Returns the active term, if this instance leads. */
		Optional<Term> term();

		/** Tells, with no I/O, whether this instance leads. */
		default boolean isLeader() {
			return term().isPresent();
		}

		/**
		 * Withdraws for good. Unless a listener calls it, it waits up to one lease time
		 * for a running term to end and its lock to be released.
		 */
		@Override
		void close();

	}

}
