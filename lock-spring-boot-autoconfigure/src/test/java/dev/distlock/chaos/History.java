package dev.distlock.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What happened in a run.
 *
 * @param tallies the resource's final state, for every key
 * @param calmAt when the last fault had been healed
 */
record History(List<Event> events, Map<String, Resource.Tally> tallies, long calmAt) {

	static List<Event> read(List<Path> files) throws IOException {
		List<Event> events = new ArrayList<>();
		for (Path file : files) {
			String text = Files.exists(file) ? Files.readString(file) : "";
			// A killed JVM may leave half a line.
			text.substring(0, text.lastIndexOf('\n') + 1).lines().map(Event::parse).forEach(events::add);
		}
		return events;
	}

	/** Returns the key's leases in the order in which they began. */
	List<Span> spans(String key) {
		return this.events.stream()
			.filter((event) -> event.kind() == Event.Kind.HELD && event.key().equals(key))
			.collect(Collectors.toMap(Event::attempt, Span::new, Span::join))
			.values()
			.stream()
			.sorted(Comparator.comparingLong(Span::from))
			.toList();
	}

	long acquisitions() {
		return this.tallies.keySet().stream().mapToLong((key) -> spans(key).size()).sum();
	}

	/**
	 * Counts the attempts that began while a holder had to keep them out. Both are given
	 * by how their names begin.
	 */
	long conflicts(String askers, String holders) {
		Map<String, List<Span>> held = this.tallies.keySet()
			.stream()
			.collect(Collectors.toMap((key) -> key, this::spans));
		return this.events.stream()
			.filter((event) -> event.kind() == Event.Kind.ASKED && event.attempt().startsWith(askers))
			.filter((asked) -> held.get(asked.key())
				.stream()
				.anyMatch((span) -> span.excludes(asked) && span.attempt().startsWith(holders)))
			.count();
	}

	long count(Event.Kind kind) {
		return this.events.stream().filter((event) -> event.kind() == kind).count();
	}

	/** The time for which a lease vouched. Loss is final, so it has no gaps. */
	record Span(String attempt, long token, int permits, long from, long to) {

		Span(Event held) {
			this(held.attempt(), held.token(), held.permits(), held.time(), held.time());
		}

		boolean excludes(Event asked) {
			return this.from <= asked.time() && asked.time() <= this.to
					&& (this.permits == Event.WRITER || asked.permits() == Event.WRITER);
		}

		Span join(Span other) {
			return new Span(this.attempt, this.token, this.permits, Math.min(this.from, other.from),
					Math.max(this.to, other.to));
		}

	}

}
