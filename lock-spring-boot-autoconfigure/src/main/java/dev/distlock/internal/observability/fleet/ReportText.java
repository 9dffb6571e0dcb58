package dev.distlock.internal.observability.fleet;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.FleetView;
import dev.distlock.FleetView.Deadlock;
import dev.distlock.FleetView.Entry;
import dev.distlock.FleetView.HotKey;
import dev.distlock.LockMode;
import dev.distlock.internal.store.ReportStore.Posting;

/**
 * The stored form of reports: lines of URL-encoded words. A reader passes over a line of
 * another kind, which a later release may write.
 */
final class ReportText {

	/** The limit for all lines of one kind together. */
	private static final int MAX_BYTES = 32_000;

	/** A key is never shortened, since an operator must be able to copy it. */
	private static final int LONGEST_NAME = 200;

	private static final int ENTRY_WORDS = 8;

	private ReportText() {
	}

	static String of(FleetView view) {
		StringBuilder text = new StringBuilder();
		boolean whole = append(text, "hold", view.holds().stream().map(ReportText::words));
		whole &= append(text, "wait", view.waits().stream().map(ReportText::words));
		whole &= append(text, "hot",
				view.hotKeys()
					.stream()
					.map((hot) -> Stream.of(hot.key(), shortened(hot.lock()), hot.waits(), hot.waited().toMillis())));
		whole &= append(text, "deadlock",
				IntStream.range(0, view.deadlocks().size())
					.boxed()
					.flatMap((number) -> view.deadlocks()
						.get(number)
						.waits()
						.stream()
						.map((wait) -> Stream.concat(Stream.of(number), words(wait)))));
		return text + ((whole && !view.truncated()) ? "" : "truncated\n");
	}

	static String of(List<BlockedWait> waits) {
		StringBuilder text = new StringBuilder();
		append(text, "blocked", waits.stream()
			.map((wait) -> Stream.concat(Stream.of(wait.id(), wait.round(), wait.logged(), wait.limit(),
					wait.heldKeys().stream().map((it) -> it.id() + "_" + it.limit()).collect(Collectors.joining("*"))),
					words(wait.entry()))));
		return text.toString();
	}

	private static Stream<Object> words(Entry entry) {
		return Stream.concat(Stream.of(entry.key(), shortened(entry.lock()), entry.mode(), entry.instance(),
				shortened(entry.thread()), entry.age().toMillis(), shortened(Objects.toString(entry.traceId(), "")),
				entry.leader()), entry.holding().stream());
	}

	private static String shortened(String name) {
		return name.substring(0, Math.min(LONGEST_NAME, name.length()));
	}

	/** Returns false if some line did not fit. */
	private static boolean append(StringBuilder text, String kind, Stream<Stream<Object>> lines) {
		int end = text.length() + MAX_BYTES;
		boolean whole = true;
		for (Stream<Object> words : lines.toList()) {
			String line = words.map((word) -> URLEncoder.encode(word.toString(), StandardCharsets.UTF_8))
				.collect(Collectors.joining(" ", kind + " ", "\n"));
			boolean fits = text.length() + line.length() <= end;
			text.append(fits ? line : "");
			whole &= fits;
		}
		return whole;
	}

	/** A report that cannot be read counts as one that was left out. */
	static FleetView viewIn(Posting posting) {
		try {
			Map<String, List<Entry>> deadlocks = new LinkedHashMap<>();
			lines(posting, "deadlock")
				.forEach((words) -> deadlocks.computeIfAbsent(words.get(0), (first) -> new ArrayList<>())
					.add(entry(words, 1, posting)));
			return new FleetView(lines(posting, "hold").map((words) -> entry(words, 0, posting)).toList(),
					lines(posting, "wait").map((words) -> entry(words, 0, posting)).toList(),
					deadlocks.values().stream().map(List::copyOf).map(Deadlock::new).toList(),
					lines(posting, "hot")
						.map((words) -> new HotKey(words.get(0), words.get(1), Long.parseLong(words.get(2)),
								Duration.ofMillis(Long.parseLong(words.get(3)))))
						.toList(),
					posting.text().isEmpty() || lines(posting, "truncated").findAny().isPresent());
		}
		catch (IllegalArgumentException | IndexOutOfBoundsException unreadable) {
			return new FleetView(List.of(), List.of(), List.of(), List.of(), true);
		}
	}

	static List<BlockedWait> blockedIn(Posting posting) {
		try {
			return lines(posting, "blocked").map((words) -> blocked(words, entry(words, 5, posting))).toList();
		}
		catch (IllegalArgumentException | IndexOutOfBoundsException unreadable) {
			return List.of();
		}
	}

	private static BlockedWait blocked(List<String> words, Entry entry) {
		String[] heldKeys = words.get(4).split("[*_]", -1);
		return new BlockedWait(words.get(0), Long.parseLong(words.get(1)), Boolean.parseBoolean(words.get(2)),
				Long.parseLong(words.get(3)), entry,
				IntStream.range(0, entry.holding().size())
					.mapToObj((i) -> new BlockedWait.HeldKey(entry.holding().get(i), heldKeys[2 * i],
							Long.parseLong(heldKeys[2 * i + 1])))
					.toList());
	}

	private static Stream<List<String>> lines(Posting posting, String kind) {
		return posting.text()
			.lines()
			.filter((line) -> line.equals(kind) || line.startsWith(kind + " "))
			.map((line) -> Stream.of(line.split(" ", -1))
				.skip(1)
				.map((word) -> URLDecoder.decode(word, StandardCharsets.UTF_8))
				.toList());
	}

	private static Entry entry(List<String> line, int start, Posting posting) {
		List<String> words = line.subList(start, line.size());
		return new Entry(words.get(0), words.get(1), LockMode.valueOf(words.get(2)), words.get(3), words.get(4),
				posting.age().plusMillis(Long.parseLong(words.get(5))).truncatedTo(ChronoUnit.MILLIS),
				words.get(6).isEmpty() ? null : words.get(6), Boolean.parseBoolean(words.get(7)),
				words.subList(ENTRY_WORDS, words.size()));
	}

}
