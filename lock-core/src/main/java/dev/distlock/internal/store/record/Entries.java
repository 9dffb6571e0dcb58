package dev.distlock.internal.store.record;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import dev.distlock.internal.store.HoldId;
import org.jspecify.annotations.Nullable;

/**
 * A key's holders and then its queue, as a store sees them: an immutable value with a
 * text form, which is part of the stored format. Their times count back from the record's
 * expiry, so that a lone holder knows the text without reading it.
 */
public final class Entries {

	private static final Pattern LINE = Pattern.compile("(holds|waits) (\\d{1,18}) (.+)");

	/** Each expiry is relative to the record's, and so zero or negative. */
	final List<Entry> list;

	Entries(List<Entry> list) {
		this.list = list;
	}

	static Entries ofLoneHolder(HoldId id) {
		return new Entries(List.of(new Entry(id, true, 0)));
	}

	/** Returns null if {@link #text} cannot have written it. */
	public static @Nullable Entries parse(String text) {
		List<Entry> list = new ArrayList<>();
		for (String line : text.lines().toList()) {
			Matcher parts = LINE.matcher(line);
			HoldId id = parts.matches() ? HoldId.parse(parts.group(3)) : null;
			if (id == null) {
				return null;
			}
			list.add(new Entry(id, parts.group(1).equals("holds"), -Long.parseLong(parts.group(2))));
		}
		return new Entries(list);
	}

	public String text() {
		return this.list.stream()
			.map((entry) -> (entry.holds() ? "holds " : "waits ") + -entry.expiry() + " " + entry.id().text())
			.collect(Collectors.joining("\n"));
	}

	/** A hold, or a place in the queue. */
	record Entry(HoldId id, boolean holds, long expiry) {

		Entry shiftedBy(long micros) {
			return new Entry(this.id, this.holds, this.expiry + micros);
		}

	}

}
