package dev.distlock.internal.store.record;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import dev.distlock.internal.store.HoldId;
import org.jspecify.annotations.Nullable;

/**
 * The text of a key's holders and then its queue, which is part of the stored format.
 * Their times count back from the record's expiry, so that a lone holder knows the text
 * without reading it.
 */
final class Entries {

	private static final Pattern LINE = Pattern.compile("(holds|waits) (\\d{1,18}) (.+)");

	private Entries() {
	}

	static String ofLoneHolder(HoldId id) {
		return format(List.of(new Entry(id, true, 0)), 0);
	}

	static String format(List<Entry> entries, long expiresAt) {
		return entries.stream()
			.map((entry) -> (entry.holds() ? "holds " : "waits ") + (expiresAt - entry.expiry()) + " "
					+ entry.id().text())
			.collect(Collectors.joining("\n"));
	}

	/** Returns null if {@link #format} cannot have written it. */
	static @Nullable List<Entry> parse(String text, long expiresAt) {
		List<Entry> entries = new ArrayList<>();
		for (String line : text.lines().toList()) {
			Matcher parts = LINE.matcher(line);
			HoldId id = parts.matches() ? HoldId.parse(parts.group(3)) : null;
			if (id == null) {
				return null;
			}
			entries.add(new Entry(id, parts.group(1).equals("holds"), expiresAt - Long.parseLong(parts.group(2))));
		}
		return entries;
	}

	/** A hold, or a place in the queue. */
	record Entry(HoldId id, boolean holds, long expiry) {
	}

}
