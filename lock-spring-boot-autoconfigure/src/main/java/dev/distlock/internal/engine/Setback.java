package dev.distlock.internal.engine;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/** A run of a line's commands that neither won nor were refused. */
sealed interface Setback {

	/** What to tell a caller whose time runs out. */
	String reason();

	/** The store gave no usable answer, that many times in a row. */
	record Failures(int count, String reason) implements Setback {

		static Failures after(@Nullable Setback last, StoreException failure) {
			return new Failures((last instanceof Failures earlier) ? earlier.count + 1 : 1,
					String.valueOf(failure.getMessage()));
		}

		/** It stays well within the time for which a queue keeps a silent waiter. */
		long pause() {
			return TimeUnit.MILLISECONDS
				.toNanos(ThreadLocalRandom.current().nextLong(50, 150) << Math.min(this.count - 1, 2));
		}

	}

	/** Votes were split, with the same suspect since that time. */
	record SplitVote(AcquireResult.Refused suspect, long since) implements Setback {

		static SplitVote after(@Nullable Setback last, AcquireResult.Refused suspect, long now) {
			return (last instanceof SplitVote earlier && earlier.suspect.mark() == suspect.mark()) ? earlier
					: new SplitVote(suspect, now);
		}

		@Override
		public String reason() {
			return "The vote stayed split: nobody got a majority of the servers";
		}

	}

}
