package dev.distlock.internal.jobs;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.JobStatus.Outcome;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import org.jspecify.annotations.Nullable;

/**
 * What the store keeps of a job. Its text is part of the stored format.
 *
 * @param version 0 if it is not stored, and 1 until the first claim
 * @param claimed the last tick that was claimed, or else the schedule's origin
 * @param since the end of the last run that succeeded, or else the time from which one is
 * expected
 * @param missed the last tick before the claimed one that did not run
 */
record JobRecord(JobName name, long version, Instant claimed, Instant since, boolean hasSucceeded,
		@Nullable Instant missed, @Nullable Run run) {

	private static final int WORDS = 13;

	static JobRecord unstored(JobName name, Instant origin, Instant since) {
		return new JobRecord(name, 0, origin, since, false, null, null);
	}

	JobRecord first() {
		return new JobRecord(this.name, 1, this.claimed, this.since, false, null, null);
	}

	/**
	 * The version follows from the tick. So all claims of one tick compete for one
	 * version, and nothing that was written for an earlier tick can replace this record.
	 */
	JobRecord claiming(JobName name, Run next, @Nullable Instant missed) {
		long version = Math.max(this.version + 1, next.tick().toEpochMilli() * 1000);
		return new JobRecord(name, version, next.tick(), this.since, this.hasSucceeded, missed, next);
	}

	JobRecord ended(Instant end, Outcome outcome) {
		Run running = Objects.requireNonNull(this.run);
		boolean succeeded = outcome == Outcome.SUCCEEDED;
		return new JobRecord(this.name, this.version + 1, this.claimed, succeeded ? end : this.since,
				this.hasSucceeded || succeeded, this.missed,
				new Run(running.tick(), running.holder(), running.start(), end, outcome));
	}

	/** The tick stays claimed, but the last run is again the one before it. */
	JobRecord notStarted(@Nullable Run before) {
		return new JobRecord(this.name, this.version + 1, this.claimed, this.since, this.hasSucceeded, this.missed,
				before);
	}

	/** Whether the claimed tick did not get the job's lock. */
	boolean isNotStarted() {
		return this.version > 1 && (this.run == null || this.run.tick().isBefore(this.claimed));
	}

	/**
	 * Whether the last run has no end, because it is going on or its instance has died.
	 */
	boolean isOpen() {
		return this.run != null && this.run.end() == null;
	}

	JobStore.Entry toEntry() {
		List<@Nullable Object> words = new ArrayList<>(
				Arrays.asList(this.name.lock(), this.name.key(), this.name.method(), this.name.schedule().text(),
						this.claimed, this.since, this.hasSucceeded, this.missed));
		words.addAll((this.run == null) ? Collections.nCopies(5, null) : Arrays.asList(this.run.tick(),
				this.run.holder().text(), this.run.start(), this.run.end(), this.run.outcome()));
		return new JobStore.Entry(this.name.id(), this.version,
				words.stream()
					.map((word) -> URLEncoder.encode(Objects.toString(word, ""), StandardCharsets.UTF_8))
					.collect(Collectors.joining(" ")));
	}

	/** Ignores further words, which a later release may add. */
	static JobRecord parse(JobStore.Entry entry) {
		List<String> words = Stream.of(entry.text().split(" ", WORDS + 1))
			.map((word) -> URLDecoder.decode(word, StandardCharsets.UTF_8))
			.toList();
		JobName name = new JobName(entry.id(), words.get(0), words.get(1), words.get(2), Schedule.parse(words.get(3)));
		Run run = words.get(8).isEmpty() ? null
				: new Run(Instant.parse(words.get(8)), Objects.requireNonNull(HoldId.parse(words.get(9))),
						Instant.parse(words.get(10)), timeOrNull(words.get(11)), Outcome.valueOf(words.get(12)));
		return new JobRecord(name, entry.version(), Instant.parse(words.get(4)), Instant.parse(words.get(5)),
				Boolean.parseBoolean(words.get(6)), timeOrNull(words.get(7)), run);
	}

	private static @Nullable Instant timeOrNull(String word) {
		return word.isEmpty() ? null : Instant.parse(word);
	}

	/**
	 * One run.
	 *
	 * @param holder of the job's {@link JobName#runKey() run key}
	 * @param outcome never unfinished, which only the loss of that hold shows
	 */
	record Run(Instant tick, HoldId holder, Instant start, @Nullable Instant end, Outcome outcome) {
	}

}
