package dev.distlock.jobs.processes;

import java.time.Duration;
import java.time.Instant;
import java.util.Objects;

/**
 * One fact, in true time, whatever its instance's clock says.
 *
 * @param tick of a run, as the job's record had it then; null if it was not this run's
 * @param missed the tick that the job's record showed as missed then, or null
 */
record Note(Kind kind, String instance, Instant from, Instant to, Instant tick, Instant missed) {

	Note(Kind kind, String instance, Instant from, Instant to) {
		this(kind, instance, from, to, null, null);
	}

	static Note parse(String line) {
		String[] words = line.split(" ", -1);
		return new Note(Kind.valueOf(words[0]), words[1], time(words[2]), time(words[3]), time(words[4]),
				time(words[5]));
	}

	private static Instant time(String word) {
		return word.isEmpty() ? null : Instant.parse(word);
	}

	String line() {
		return String.join(" ", this.kind.name(), this.instance, this.from.toString(), this.to.toString(),
				Objects.toString(this.tick, ""), Objects.toString(this.missed, ""));
	}

	Duration length() {
		return Duration.between(this.from, this.to);
	}

	boolean overlaps(Instant start, Instant end) {
		return !this.from.isAfter(end) && !this.to.isBefore(start);
	}

	enum Kind {

		/** From when the scheduler's thread took up a call until the method began. */
		START,

		/** Follows the {@link #START} of a run that waits to be told to go on. */
		PAUSE,

		/** The whole of a call in which the method ran. */
		RUN,

		/** The whole of a call in which it did not. */
		EMPTY_CALL,

		/** From the call of a run that was killed until one lease after the kill. */
		DEAD_LEASE,

		/** Something that takes milliseconds took far longer, as on a busy machine. */
		STALL

	}

}
