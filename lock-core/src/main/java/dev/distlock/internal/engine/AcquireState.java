package dev.distlock.internal.engine;

import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * Where the waiters for one key stand with the store. {@link AcquireMachine} moves from
 * one state to the next.
 */
sealed interface AcquireState {

	/** Returns the id that the store may have for these waiters, if there is one. */
	default @Nullable SentId sentId() {
		return null;
	}

	/** Whether a refusal led to this state. */
	default boolean isRefused() {
		return this instanceof Queued || this instanceof Ready || this instanceof Polling;
	}

	/** Whether somebody else probably has the key, even if the store is silent now. */
	default boolean knowsOfAHolder() {
		return isRefused() || this instanceof Contested;
	}

	/** Says why the last command decided nothing, or returns null. */
	default @Nullable String problem() {
		return null;
	}

	/**
	 * Nothing is being asked of the store, and no timer is set.
	 *
	 * @param sentId set only if a caller here got the key, by a resume or with another
	 * key, while the waiters had a place in the store's queue
	 */
	record Idle(@Nullable SentId sentId, AcquireCommand.Reason reason, boolean knowsOfAHolder) implements AcquireState {

		Idle(AcquireCommand.Reason reason) {
			this(null, reason, false);
		}

	}

	/**
	 * A command is on its way. There is never a second one.
	 *
	 * @param before the state that the command was sent from
	 * @param woken a wake-up has come since, so a refusal may be out of date
	 */
	record InFlight(AcquireCommand command, AcquireState before, boolean woken) implements AcquireState {

		boolean reusesId() {
			SentId previous = this.before.sentId();
			return previous != null && previous.id().equals(this.command.sentId().id());
		}

	}

	/** The id has a place in the store's queue, and each poll keeps that place. */
	record Queued(SentId sentId) implements AcquireState {

	}

	/** As {@link Queued}, and the store may grant the key by a message. */
	record Ready(SentId sentId) implements AcquireState {

	}

	/** The key was refused, and the store keeps no place for the waiters. */
	record Polling() implements AcquireState {

	}

	/**
	 * The votes of several servers were split.
	 *
	 * @param suspect who has been in the way in each vote since that time
	 */
	record Contested(AcquireResult.Refused suspect, long since) implements AcquireState {

		static Contested after(AcquireState before, AcquireResult.Refused suspect, long now) {
			return (before instanceof Contested earlier && earlier.suspect.holdHash() == suspect.holdHash()) ? earlier
					: new Contested(suspect, now);
		}

		@Override
		public String problem() {
			return "The vote stayed split: nobody got a majority of the servers";
		}

	}

	/** That many commands in a row have failed. */
	record BackingOff(@Nullable SentId sentId, int failures, String problem,
			boolean knowsOfAHolder) implements AcquireState {

		static BackingOff after(AcquireState before, @Nullable SentId sentId, StoreException failure) {
			int failures = (before instanceof BackingOff earlier) ? earlier.failures + 1 : 1;
			return new BackingOff(sentId, failures, String.valueOf(failure.getMessage()), before.knowsOfAHolder());
		}

		/**
		 * Returns the nanoseconds before the next try. They are random, so that waiters
		 * that failed together do not all try again together, and well under the two
		 * seconds for which a queue keeps a silent waiter.
		 */
		long pause(long now) {
			long millis = new SplittableRandom(now).nextLong(50, 150);
			return TimeUnit.MILLISECONDS.toNanos(millis << Math.min(this.failures - 1, 2));
		}

	}

}
