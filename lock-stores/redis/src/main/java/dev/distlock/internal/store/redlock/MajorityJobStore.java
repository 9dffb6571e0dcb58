package dev.distlock.internal.store.redlock;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;

import dev.distlock.internal.store.JobStore;
import org.jspecify.annotations.Nullable;

/**
 * A write counts once a majority has it. No other record of its version can then get one,
 * and any majority that is read has a node with that record or a later one.
 */
record MajorityJobStore(List<JobStore> nodes) implements JobStore {

	/** How long a read waits for the rest of the nodes, whose clocks it wants. */
	private static final Duration GRACE = Duration.ofMillis(50);

	@Override
	public CompletableFuture<Boolean> write(Entry entry, Duration life) {
		return Votes.count(this.nodes.stream().map((node) -> node.write(entry, life)).toList(), Boolean::booleanValue)
			.thenApply(Votes::outcome);
	}

	@Override
	public CompletableFuture<Listing> read(@Nullable String id) {
		return Votes
			.countUntil(this.nodes.stream().map((node) -> node.read(id)).toList(), (any) -> true, (votes) -> false,
					GRACE)
			.thenApply((votes) -> merge(votes.ofMajority()));
	}

	/** The time is the lower median, so that one fast clock starts no tick early. */
	private static Listing merge(List<Listing> answers) {
		List<Instant> times = answers.stream().map(Listing::now).sorted().toList();
		Map<String, Entry> latest = answers.stream()
			.flatMap((answer) -> answer.entries().stream())
			.collect(Collectors.toMap(Entry::id, Function.identity(),
					BinaryOperator.maxBy(Comparator.comparingLong(Entry::version))));
		return new Listing(times.get((times.size() - 1) / 2), List.copyOf(latest.values()));
	}

}
