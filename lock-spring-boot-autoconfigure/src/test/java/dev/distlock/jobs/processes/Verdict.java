package dev.distlock.jobs.processes;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

import dev.distlock.jobs.processes.Note.Kind;

/**
 * Judges the notes of a job that is due every second. It takes the library's word for a
 * run's tick only within what the true time allows: a run is for the latest tick at some
 * moment between its call and its start, and those are nearly always in the same second.
 */
final class Verdict {

	final List<String> violations = new ArrayList<>();

	/** How many ticks did not run, by the kind of note that excuses them. */
	final Map<Kind, Integer> missed = new EnumMap<>(Kind.class);

	private final NavigableMap<Instant, Note> runs = new TreeMap<>();

	private final List<Note> notes;

	private int ticks;

	private int ran;

	/** Every tick from the first to the last must have run, or have an excuse. */
	Verdict(List<Note> notes, Instant first, Instant last) {
		this.notes = notes;
		notes.stream().filter((note) -> note.kind() == Kind.START).forEach(this::add);
		Instant lastMissed = null;
		for (Instant tick = first; !tick.isAfter(last); tick = tick.plusSeconds(1)) {
			this.ticks++;
			Note run = this.runs.get(tick);
			if (run != null) {
				this.ran++;
				checkShown(run, lastMissed, first);
			}
			else {
				lastMissed = tick;
				checkExcused(tick);
			}
		}
		Map.Entry<Instant, Note> next = this.runs.higherEntry(last);
		if (last.equals(lastMissed) && next != null) {
			checkShown(next.getValue(), next.getKey().minusSeconds(1), first);
		}
	}

	static Instant tickOf(Note run) {
		return Objects.requireNonNullElse(run.tick(), run.from().truncatedTo(ChronoUnit.SECONDS));
	}

	private void add(Note run) {
		Instant tick = tickOf(run);
		boolean wholeSecond = tick.equals(tick.truncatedTo(ChronoUnit.SECONDS));
		if (!wholeSecond || tick.isAfter(run.to()) || !tick.plusSeconds(1).isAfter(run.from())) {
			this.violations.add(tick + " was not the latest tick at the time of " + run);
		}
		Note other = this.runs.putIfAbsent(tick, run);
		if (other != null) {
			this.violations.add(tick + " ran twice: " + other + " and " + run);
		}
	}

	/**
	 * The record has room for one missed tick, so the last of a gap stands for it all.
	 */
	private void checkShown(Note run, Instant lastMissed, Instant first) {
		Instant shown = (run.missed() == null || run.missed().isBefore(first)) ? null : run.missed();
		if (run.tick() != null && !Objects.equals(shown, lastMissed)) {
			this.violations.add(lastMissed + " should show as missed in " + run);
		}
	}

	/** A stall can keep every instance from a tick until the next one has come. */
	private void checkExcused(Instant tick) {
		Optional<Kind> excuse = Stream.of(Kind.DEAD_LEASE, Kind.RUN, Kind.STALL)
			.filter((kind) -> this.notes.stream()
				.anyMatch((note) -> note.kind() == kind
						&& note.overlaps(tick, (kind == Kind.STALL) ? tick.plusSeconds(1) : tick)))
			.findFirst();
		excuse.ifPresentOrElse((kind) -> this.missed.merge(kind, 1, Integer::sum),
				() -> this.violations.add(tick + " did not run, for no reason"));
	}

	double shareThatRan() {
		return (double) this.ran / this.ticks;
	}

	@Override
	public String toString() {
		return "%d ticks, %d ran, missed in %s, %d violations".formatted(this.ticks, this.ran, this.missed,
				this.violations.size());
	}

}
