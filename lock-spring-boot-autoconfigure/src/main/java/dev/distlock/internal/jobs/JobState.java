package dev.distlock.internal.jobs;

import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

import dev.distlock.JobStatus;
import dev.distlock.JobStatus.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * A job's record at one moment, and what follows from it.
 *
 * @param now on the store's clock
 * @param nanoTime this instance's monotonic clock, just after that moment
 * @param running whether the last run has no end, and its instance still holds the run
 * key
 */
record JobState(JobRecord record, Schedule schedule, Instant now, long nanoTime, boolean running) {

	/** Until then, a tick that nobody has claimed counts as on its way. */
	private static final Duration GRACE = Duration.ofSeconds(5);

	/** Returns the store's time by now, and never one that it has not reached. */
	Instant timeByNow() {
		return this.now.plusMillis(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - this.nanoTime));
	}

	/** Returns the best guess while the store cannot be read. */
	JobState extrapolated() {
		return new JobState(this.record, this.schedule, timeByNow(), System.nanoTime(), false);
	}

	Ticks ticks() {
		return this.schedule.after(this.record.claimed(), busyUntil());
	}

	/**
	 * Returns the last time at which the job is known to have been claimed or at work.
	 */
	Instant busyUntil() {
		JobRecord.Run run = this.record.run();
		if (run == null) {
			return this.record.claimed();
		}
		Instant end = this.running ? this.now : Objects.requireNonNullElse(run.end(), run.start());
		return Ticks.later(this.record.claimed(), end);
	}

	/**
	 * Returns the last tick that was missed or left unfinished, if none has run since.
	 */
	@Nullable Instant tickToCatchUp() {
		if (this.running) {
			return null;
		}
		Instant unclaimed = ticks().latest(this.record.claimed(), this.now);
		if (unclaimed != null) {
			return unclaimed;
		}
		return (this.record.isOpen() || this.record.isNotStarted()) ? this.record.claimed() : null;
	}

	/** Returns the last tick before that time which has not run. */
	@Nullable Instant missedBefore(Instant time) {
		// A fixed delay has one tick at a time, which may come late but is not passed
		// over.
		Instant unclaimed = (this.schedule instanceof Schedule.FixedDelay) ? null
				: ticks().latest(this.record.claimed(), time.minusMillis(1));
		return (unclaimed != null) ? unclaimed : missedOfClaimed(this.record.claimed().isBefore(time));
	}

	private @Nullable Instant missedOfClaimed(boolean includingClaimed) {
		return (includingClaimed && this.record.isNotStarted()) ? this.record.claimed() : this.record.missed();
	}

	Duration sinceSuccess() {
		return elapsedSince(this.record.since());
	}

	/**
	 * Returns how long ago the first tick after the last success was due. While the run
	 * of that very tick is going on, the job has until the tick after it. A fixed delay
	 * has no such tick yet, which gives null.
	 */
	@Nullable Duration overdue() {
		JobRecord.Run run = this.record.run();
		Instant due = firstTickAfter(this.record.since());
		if (run != null && isFromTheFuture()) {
			return Duration.between(this.now, run.start());
		}
		if (run == null || !this.running || run.tick().isAfter(due.plus(GRACE))) {
			return elapsedSince(due);
		}
		return (this.schedule instanceof Schedule.FixedDelay) ? null : elapsedSince(firstTickAfter(run.start()));
	}

	/**
	 * Whether the store's clock was well ahead at the last claim, or is well behind now.
	 */
	boolean isFromTheFuture() {
		JobRecord.Run run = this.record.run();
		return run != null && run.start().isAfter(this.now.plus(GRACE));
	}

	private Duration elapsedSince(Instant time) {
		Instant now = timeByNow();
		return now.isAfter(time) ? Duration.between(time, now) : Duration.ZERO;
	}

	private Instant firstTickAfter(Instant time) {
		return this.schedule.after(this.record.claimed(), time).next(time);
	}

	JobStatus toStatus(boolean scheduledHere) {
		JobName name = this.record.name();
		JobRecord.Run run = this.record.run();
		JobStatus.Run lastRun = (run == null) ? null : new JobStatus.Run(run.tick(), run.holder().instanceName(),
				run.start(), run.end(), (this.record.isOpen() && !this.running) ? Outcome.UNFINISHED : run.outcome());
		Instant unclaimed = ticks().latest(this.record.claimed(), this.now.minus(GRACE));
		return new JobStatus(name.lock(), name.key(), name.method(), this.schedule.text(), scheduledHere, lastRun,
				this.record.hasSucceeded() ? this.record.since() : null,
				(unclaimed != null) ? unclaimed : missedOfClaimed(true));
	}

}
