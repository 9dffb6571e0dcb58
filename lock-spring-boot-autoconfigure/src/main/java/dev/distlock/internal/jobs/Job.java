package dev.distlock.internal.jobs;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

import dev.distlock.internal.options.LockPlan;
import org.jspecify.annotations.Nullable;

/**
 * What this instance knows of one job, and so which tick it should run. All times are on
 * the store's clock. Thread-safe.
 */
public final class Job {

	final JobDefinition definition;

	private final JobRecords records;

	/** For a test, in which the next tick need not have come. */
	final boolean runsEarly;

	private final long createdAt = System.nanoTime();

	/** Ticks up to then are not for this instance, except to catch up. */
	private final AtomicReference<Instant> passed = new AtomicReference<>(Instant.EPOCH);

	/** When the method was last told that the store had failed. */
	private volatile Instant reportedAt = Instant.EPOCH;

	/** A tick that this instance does not try to catch up again. */
	private volatile Instant abandoned = Instant.EPOCH;

	private volatile JobState lastSeen;

	Job(JobDefinition definition, JobRecords records, boolean runsEarly) {
		this.definition = definition;
		this.records = records;
		this.runsEarly = runsEarly;
		Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
		this.lastSeen = new JobState(unstored(nameOf(definition.plan().get()), now), definition.schedule(), now,
				System.nanoTime(), false);
	}

	JobName nameOf(LockPlan plan) {
		return JobName.of(plan, this.definition.name(), this.definition.schedule());
	}

	/** Reads the job's record, and stores a first one, from which ticks can be missed. */
	JobState read(JobName name) {
		JobState state = this.records.read(name, (now) -> unstored(name, now));
		if (state.record().version() == 0) {
			JobRecords.await(this.records.write(state.record().first(), state.now(), Duration.ZERO));
		}
		forgetTimesAfter(state.now());
		pass(state.busyUntil());
		this.lastSeen = state;
		return state;
	}

	private JobRecord unstored(JobName name, Instant now) {
		forgetTimesAfter(now);
		Instant origin = countsAfter(now);
		return JobRecord.unstored(name, origin, Ticks.later(origin, now));
	}

	/**
	 * Such a time came from a clock that was wrong, and would keep the job from running.
	 */
	private void forgetTimesAfter(Instant now) {
		this.passed.updateAndGet((time) -> time.isAfter(now) ? now : time);
	}

	JobState lastSeen() {
		return this.lastSeen;
	}

	void pass(Instant time) {
		this.passed.accumulateAndGet(time, Ticks::later);
	}

	void neverCatchUp(Instant tick) {
		this.abandoned = tick;
	}

	/** Returns the latest tick that has come, unless it is taken or fell in a run. */
	@Nullable Instant dueTick(JobState state) {
		return dueTick(state, countsAfter(state.now()));
	}

	private @Nullable Instant dueTick(JobState state, Instant after) {
		Instant due = hasStarted() ? state.ticks().latest(after, state.now()) : null;
		return (due == null && this.runsEarly) ? state.ticks().next(after) : due;
	}

	@Nullable Instant tickToCatchUp(JobState state) {
		Instant tick = (this.definition.catchUp() && hasStarted()) ? state.tickToCatchUp() : null;
		return this.abandoned.equals(tick) ? null : tick;
	}

	/**
	 * Whether a tick has come since the method was last told that the store had failed.
	 */
	boolean hasUnreportedTick() {
		JobState guess = this.lastSeen.extrapolated();
		return dueTick(guess, Ticks.later(countsAfter(guess.now()), this.reportedAt)) != null;
	}

	void noteReported() {
		this.reportedAt = this.lastSeen.timeByNow();
	}

	/** Returns the time until the next tick that has not come, or until the start. */
	Duration untilNextTick(JobState state) {
		if (!hasStarted()) {
			return untilStart();
		}
		Instant next = state.ticks().next(countsAfter(state.now()));
		return Duration.between(state.timeByNow(), next.isAfter(state.now()) ? next : state.ticks().next(state.now()));
	}

	private Instant countsAfter(Instant now) {
		// Rounded down, so that the first tick of a period is never just ahead.
		Instant start = now.plus(untilStart()).truncatedTo(ChronoUnit.MILLIS);
		return Ticks.later(this.definition.schedule().origin(start), Objects.requireNonNull(this.passed.get()));
	}

	private boolean hasStarted() {
		return untilStart().isNegative();
	}

	private Duration untilStart() {
		return (this.runsEarly ? Duration.ZERO : this.definition.initialDelay())
			.minusNanos(System.nanoTime() - this.createdAt);
	}

	public Labels labels() {
		return new Labels(this.lastSeen.record().name().lock(), this.definition.name(),
				this.definition.schedule().identity());
	}

	/** Returns the time since the last success, or else since the record was made. */
	public Duration sinceSuccess() {
		return this.lastSeen.sinceSuccess();
	}

	/** Returns for how long a success has been due, or null if that cannot be told. */
	public @Nullable Duration overdue() {
		return this.lastSeen.overdue();
	}

	/** Names a job for meters, and so has no key. */
	public record Labels(String lock, String method, String schedule) {
	}

}
