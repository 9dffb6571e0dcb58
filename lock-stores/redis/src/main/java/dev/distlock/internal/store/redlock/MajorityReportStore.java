package dev.distlock.internal.store.redlock;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;

import dev.distlock.internal.store.ReportStore;

/** Posts on every node. Any majority that is read has a node with the latest report. */
record MajorityReportStore(List<ReportStore> nodes) implements ReportStore {

	@Override
	public CompletableFuture<?> post(Topic topic, String author, String text, Duration life) {
		return fromMajority((node) -> node.post(topic, author, text, life).thenApply((done) -> true));
	}

	@Override
	public CompletableFuture<List<Posting>> read(Topic topic) {
		return fromMajority((node) -> node.read(topic)).thenApply((answers) -> List.copyOf(answers.stream()
			.flatMap(List::stream)
			.collect(Collectors.toMap(Posting::author, Function.identity(),
					BinaryOperator.minBy(Comparator.comparing(Posting::age))))
			.values()));
	}

	private <T> CompletableFuture<List<T>> fromMajority(Function<ReportStore, CompletableFuture<T>> command) {
		return Votes.count(this.nodes.stream().map(command).toList(), (any) -> true).thenApply(Votes::ofMajority);
	}

}
