package dev.distlock.internal.engine;

import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The clock, the dice and the findings of one schedule. Times are in milliseconds. */
final class Simulation {

	final ManualTimer timer = new ManualTimer();

	final Dice dice;

	final ScheduleTrace trace = new ScheduleTrace(this::now);

	final Set<ScheduleCase> reached = EnumSet.noneOf(ScheduleCase.class);

	private final long start = this.timer.now();

	private Runnable afterEachEvent = () -> {
	};

	private String violation;

	private int linesToViolation;

	Simulation(long seed) {
		this.dice = new Dice(seed);
	}

	long now() {
		return TimeUnit.NANOSECONDS.toMillis(this.timer.now() - this.start);
	}

	void afterEachEvent(Runnable check) {
		this.afterEachEvent = check;
	}

	Future<?> after(long millis, Runnable event) {
		return afterNanos(TimeUnit.MILLISECONDS.toNanos(millis), event);
	}

	Future<?> afterNanos(long nanos, Runnable event) {
		return this.timer.schedule(nanos, () -> {
			if (this.violation == null) {
				run(event);
				run(this.afterEachEvent);
			}
		});
	}

	/** Runs code whose exception a future would otherwise swallow. */
	void run(Runnable code) {
		try {
			code.run();
		}
		catch (RuntimeException ex) {
			require(false, "Nothing throws", ex, ex.getStackTrace());
		}
	}

	/**
	 * Keeps the first violation, which ends the schedule. It is not thrown, since many
	 * checks run inside a callback of the engine.
	 */
	void require(boolean holds, String invariant, Object... details) {
		if (!holds && this.violation == null) {
			this.violation = invariant;
			this.trace.add("VIOLATED:", invariant, "-", details);
			this.linesToViolation = this.trace.size();
		}
	}

	void reach(ScheduleCase reached) {
		this.reached.add(reached);
	}

	Optional<String> violation() {
		return Optional.ofNullable(this.violation);
	}

	/** Returns the trace, up to the violation if there is one. */
	String story() {
		return this.trace.firstLines((this.violation != null) ? this.linesToViolation : this.trace.size());
	}

}
