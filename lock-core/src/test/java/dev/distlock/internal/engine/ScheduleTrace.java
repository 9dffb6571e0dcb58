package dev.distlock.internal.engine;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

import dev.distlock.internal.store.HoldId;

/** What happened in one schedule. Lines are formatted only if somebody reads them. */
final class ScheduleTrace {

	private final List<Line> lines = new ArrayList<>();

	private final LongSupplier millis;

	ScheduleTrace(LongSupplier millis) {
		this.millis = millis;
	}

	void add(Object... words) {
		this.lines.add(new Line(this.millis.getAsLong(), words));
	}

	int size() {
		return this.lines.size();
	}

	String firstLines(int count) {
		return this.lines.stream()
			.limit(count)
			.map((line) -> "%6d ms  %s".formatted(line.millis, text(line.words)))
			.collect(Collectors.joining("\n"));
	}

	/** Hold ids are shown without their instance id, which is long and random. */
	static String text(Object word) {
		if (word instanceof Object[] words) {
			return Arrays.stream(words).map(ScheduleTrace::text).collect(Collectors.joining(" "));
		}
		if (word instanceof List<?> words) {
			return "[" + text(words.toArray()) + "]";
		}
		return ((word instanceof HoldId id) ? id.text() : String.valueOf(word)).replaceAll(":[0-9a-f]{32}", "");
	}

	private static final class Line {

		private final long millis;

		private final Object[] words;

		Line(long millis, Object[] words) {
			this.millis = millis;
			this.words = words;
		}

	}

}
