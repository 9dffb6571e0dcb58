package dev.distlock;

import java.time.Instant;

import org.jspecify.annotations.Nullable;

/**
 * What the store knows of one scheduled job. Times are on the store's clock, and no text
 * is escaped.
 *
 * @param lock the lock's name or method, as in the meters' tag
 * @param key as in {@link Lease#keys()}; the first, if there are several
 * @param method the bean's class and the method's name
 * @param schedule such as {@code cron 0 0 4 * * * Europe/Berlin} or
 * {@code fixedRate PT1H}
 * @param scheduledHere whether this instance has the job. One that no instance has any
 * more stays listed, with missed ticks, until its record expires
 * @param lastRun null if the job has never run
 * @param lastSuccess when the last run that succeeded ended; null if none has
 * @param missedTick the latest tick that did not run, even if later ones have; null if
 * there is none
 * @see LockAdmin#jobs()
 */
public record JobStatus(String lock, String key, String method, String schedule, boolean scheduledHere,
		@Nullable Run lastRun, @Nullable Instant lastSuccess, @Nullable Instant missedTick) {

	/**
	 * One run, with all its retries.
	 *
	 * @param tick when it was due
	 * @param instance the {@code instance-name} of the instance that ran it
	 * @param start when that instance claimed the tick
	 * @param end null if it is running or unfinished
	 * @param outcome how it has gone
	 */
	public record Run(Instant tick, String instance, Instant start, @Nullable Instant end, Outcome outcome) {
	}

	/** How a run has gone. */
	public enum Outcome {

		/** The method, or its future or publisher, ended normally. */
		SUCCEEDED,

		/** It ended with an exception, or its lock was taken away. */
		FAILED,

		/** Its instance still renews its lease, or did so until less than a lease ago. */
		RUNNING,

		/** Its instance died, or a shutdown or an outage cut it short. */
		UNFINISHED

	}

}
