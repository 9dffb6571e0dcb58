package dev.distlock.internal.support;

import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/** Quotes users' text for messages, so that it cannot forge or flood a log line. */
public final class LogText {

	private static final Pattern UNSAFE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}'\\\\]");

	private static final int MAX_LENGTH = 200;

	private static final int MAX_COUNT = 5;

	private LogText() {
	}

	public static String of(String text) {
		String start = (text.length() > MAX_LENGTH) ? text.substring(0, MAX_LENGTH) + "..." : text;
		return "'" + UNSAFE.matcher(start)
			.replaceAll((match) -> Matcher.quoteReplacement(String.format("\\u%04x", match.group().codePointAt(0))))
				+ "'";
	}

	public static String of(Collection<String> texts) {
		return texts.stream().limit(MAX_COUNT).map(LogText::of).collect(Collectors.joining(", "))
				+ ((texts.size() > MAX_COUNT) ? " and " + (texts.size() - MAX_COUNT) + " more" : "");
	}

	/**
	 * Returns what ends a warning about work in these traces; nothing if all are null.
	 */
	public static String traces(Stream<@Nullable String> ids) {
		List<String> known = ids.flatMap(Stream::ofNullable).distinct().toList();
		return known.isEmpty() ? "" : " (trace " + of(known) + ")";
	}

}
