package dev.distlock.chaos;

import java.util.ArrayList;
import java.util.List;

import dev.distlock.chaos.History.Span;

/** Finds the promises that a history breaks. */
final class Checker {

	private final List<String> violations = new ArrayList<>();

	private Checker() {
	}

	/** Returns a sentence for each violation. */
	static List<String> check(History history) {
		Checker checker = new Checker();
		history.tallies().forEach((key, tally) -> {
			List<Span> spans = history.spans(key);
			checker.holdersNeverExceedTheirLimit(key, spans);
			checker.tokensRise(key, spans);
			checker.noUpdateIsLost(key, tally);
			checker.progressIsMade(key, spans, tally, history.calmAt());
		});
		history.events()
			.stream()
			.filter((event) -> event.kind() == Event.Kind.CRASHED)
			.forEach((event) -> checker.report(event.key(),
					"%s met an unexpected exception".formatted(event.attempt())));
		return checker.violations;
	}

	private void holdersNeverExceedTheirLimit(String key, List<Span> spans) {
		List<Span> holders = new ArrayList<>();
		for (Span span : spans) {
			holders.removeIf((holder) -> holder.to() < span.from());
			holders.add(span);
			if (holders.stream().anyMatch((holder) -> holders.size() > holder.permits())) {
				report(key, "%s hold it at once".formatted(holders.stream().map(Span::attempt).toList()));
			}
		}
	}

	/** Sharers fetch their tokens in no order among themselves. */
	private void tokensRise(String key, List<Span> spans) {
		Span highest = null;
		Span writer = null;
		for (Span span : spans) {
			Span earlier = (span.permits() == Event.WRITER) ? highest : writer;
			if (earlier != null && span.token() <= earlier.token()) {
				report(key, "%s has token %d, after %s had %d".formatted(span.attempt(), span.token(),
						earlier.attempt(), earlier.token()));
			}
			highest = (highest == null || span.token() >= highest.token()) ? span : highest;
			writer = (span.permits() == Event.WRITER) ? span : writer;
		}
	}

	private void noUpdateIsLost(String key, Resource.Tally tally) {
		if (tally.value() != tally.writes()) {
			report(key, "%d accepted increments add up to %d".formatted(tally.writes(), tally.value()));
		}
	}

	private void progressIsMade(String key, List<Span> spans, Resource.Tally tally, long calmAt) {
		if (tally.writes() == 0) {
			report(key, "nothing was written");
		}
		if (spans.stream().noneMatch((span) -> span.from() > calmAt)) {
			report(key, "nobody took it after the last fault");
		}
	}

	private void report(String key, String violation) {
		this.violations.add(key + ": " + violation);
	}

}
