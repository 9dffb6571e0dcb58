package dev.distlock.internal.store.redlock;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/** The nodes' answers to one command, as far as they were needed. */
record Votes<T>(int nodes, List<T> yes, List<T> no, List<StoreException> failures) {

	/** Counts until a majority agrees or cannot be had. */
	static <T> CompletableFuture<Votes<T>> count(List<CompletableFuture<T>> calls, Predicate<T> isYes) {
		return countUntil(calls, isYes, (votes) -> votes.isSettled() || (votes.rejected() && votes.majorityAnswered()),
				null);
	}

	/** Waits for every node, and counts any answer as a yes. */
	static <T> CompletableFuture<Votes<T>> all(List<CompletableFuture<T>> calls) {
		return countUntil(calls, (any) -> true, (votes) -> false, null);
	}

	/**
	 * Counts until the votes are enough, or every call has ended. The future never fails.
	 * @param grace how long to wait for the rest once a majority has answered; null for
	 * as long as they take
	 */
	static <T> CompletableFuture<Votes<T>> countUntil(List<CompletableFuture<T>> calls, Predicate<T> isYes,
			Predicate<Votes<T>> areEnough, @Nullable Duration grace) {
		Votes<T> running = new Votes<>(calls.size(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
		CompletableFuture<Boolean> decided = new CompletableFuture<>();
		for (CompletableFuture<T> call : calls) {
			call.whenComplete((answer, failure) -> {
				Votes<T> votes = running.add(answer, failure, isYes);
				if (votes.isComplete() || areEnough.test(votes)) {
					decided.complete(true);
				}
				else if (grace != null && votes.majorityAnswered()) {
					TimeLimits.completeAfter(grace.toNanos(), decided);
				}
			});
		}
		return decided.thenApply((done) -> running.copy());
	}

	private synchronized Votes<T> add(T answer, @Nullable Throwable failure, Predicate<T> isYes) {
		if (failure != null) {
			this.failures.add(StoreException.from(failure));
		}
		else {
			(isYes.test(answer) ? this.yes : this.no).add(answer);
		}
		return copy();
	}

	private synchronized Votes<T> copy() {
		return new Votes<>(this.nodes, List.copyOf(this.yes), List.copyOf(this.no), List.copyOf(this.failures));
	}

	private boolean isComplete() {
		return this.yes.size() + this.no.size() + this.failures.size() == this.nodes;
	}

	/**
	 * Whether a majority said yes, or so many nodes failed that no majority can answer.
	 */
	boolean isSettled() {
		return carried() || blocks(this.failures.size());
	}

	boolean isMajority(int count) {
		return count > this.nodes / 2;
	}

	boolean carried() {
		return isMajority(this.yes.size());
	}

	boolean rejected() {
		return blocks(this.no.size());
	}

	boolean majorityAnswered() {
		return isMajority(this.yes.size() + this.no.size());
	}

	/** Whether that many nodes leave too few for a majority. */
	private boolean blocks(long count) {
		return this.nodes - count <= this.nodes / 2;
	}

	/** Returns whether it was carried, or throws if that is not known. */
	boolean outcome() {
		if (!carried() && !rejected()) {
			throw noMajority();
		}
		return carried();
	}

	/** Returns the answers that count as a yes, or throws if they are too few. */
	List<T> ofMajority() {
		if (!carried()) {
			throw noMajority();
		}
		return this.yes;
	}

	StoreException noMajority() {
		StoreException example = this.failures.get(0);
		return new StoreException(kindOfFailure(), "Redlock has no majority: " + this.failures.size() + " of "
				+ this.nodes + " nodes failed. " + example.getMessage(), example);
	}

	private Kind kindOfFailure() {
		if (blocks(this.failures.stream().filter((failure) -> failure.kind() == Kind.DENIED).count())) {
			return Kind.DENIED;
		}
		return this.failures.stream().anyMatch(StoreException::mayHaveRun) ? Kind.UNCONFIRMED : Kind.NOT_RUN;
	}

}
