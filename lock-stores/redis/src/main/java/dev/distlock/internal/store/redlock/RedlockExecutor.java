package dev.distlock.internal.store.redlock;

import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.AcquireResult.Refused;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.TimeLimits;

/**
 * Asks all nodes at once and goes by the majority. The engine counts the lease from
 * before the request, less its drift margin, so a slow win does not count.
 */
public final class RedlockExecutor implements LockExecutor {

	public static final Capabilities CAPABILITIES = new Capabilities("Redis", Map.of(Capabilities.Feature.SHARED_HOLDS,
			"Redlock has no read locks or permits: different majorities could admit more holders than allowed, "
					+ "and with no queue readers would starve writers. Use an exclusive lock, or replicas.acks",
			Capabilities.Feature.HAND_OVER,
			"Redlock cannot hand a lease over: two callers who resumed it at once could split the servers, and free it. Use one Redis, with replicas.acks if you need it"));

	private static final Duration LEAST_SPREAD = Duration.ofMillis(20);

	/** How long a divided majority waits for the other nodes. */
	private static final Duration GRACE = Duration.ofMillis(200);

	private final List<LockExecutor> nodes;

	private final List<Voter> voters;

	private final Duration commandTimeout;

	public RedlockExecutor(List<LockExecutor> nodes, Duration commandTimeout) {
		this.nodes = nodes;
		this.voters = nodes.stream().map(Voter::new).toList();
		this.commandTimeout = commandTimeout;
	}

	@Override
	public Capabilities capabilities() {
		return CAPABILITIES;
	}

	@Override
	public CompletableFuture<AcquireResult> acquire(String key, HoldId id, Duration lease, AcquireOptions options) {
		long start = System.nanoTime();
		List<CompletableFuture<AcquireResult>> calls = this.voters.stream()
			.map((voter) -> voter.take(key, id, lease, options.awaitedKeys()))
			.toList();
		return Votes
			.countUntil(calls, AcquireResult.WON::equals,
					(votes) -> votes.isSettled() || votes.isMajority(ofStrongestRival(votes).size()), GRACE)
			.thenApply((votes) -> {
				if (votes.carried()) {
					return AcquireResult.WON;
				}
				for (int i = 0; i < calls.size(); i++) {
					this.voters.get(i).undo(calls.get(i), key, id);
				}
				return refusalOrSplit(votes, System.nanoTime() - start);
			});
	}

	private static AcquireResult refusalOrSplit(Votes<AcquireResult> votes, long voteNanos) {
		if (!votes.majorityAnswered()) {
			throw votes.noMajority();
		}
		List<Refused> rival = ofStrongestRival(votes);
		Refused strongest = rival.get(0);
		if (votes.isMajority(rival.size())) {
			return strongest;
		}
		int allRivals = votes.no().stream().mapToInt((refusal) -> ((Refused) refusal).holdHash()).distinct().sum();
		// Rivals must come back further apart than a vote takes.
		long spread = Math.min(LEAST_SPREAD.toNanos() + 6 * voteNanos, GRACE.toNanos());
		return new AcquireResult.Split(Duration.ofNanos(ThreadLocalRandom.current().nextLong(spread)),
				new Refused(strongest.holder(), strongest.retryIn(), strongest.retryBy(), false, allRivals));
	}

	/** Returns the refusals by the hold that most nodes have. */
	private static List<Refused> ofStrongestRival(Votes<AcquireResult> votes) {
		return votes.no()
			.stream()
			.map(Refused.class::cast)
			.collect(Collectors.groupingBy(Refused::holdHash))
			.values()
			.stream()
			.max(Comparator.comparingInt(List::size))
			.orElse(List.of());
	}

	/**
	 * Once a majority has renewed, the key is taken again on each node that lacks it.
	 * That is safe, since a majority has the hold id at every moment of the lease.
	 */
	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId id, Duration lease) {
		List<CompletableFuture<Boolean>> calls = onAll((node) -> node.renew(key, id, lease));
		CompletableFuture<Boolean> renewed = outcome(calls);
		for (int i = 0; i < calls.size() && lease.toMillis() > 0; i++) {
			this.voters.get(i)
				.retake(calls.get(i).thenCompose((held) -> held ? CompletableFuture.completedFuture(false) : renewed),
						key, id, lease);
		}
		return renewed;
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId id, Duration keep) {
		CompletableFuture<Boolean> released = outcome(
				this.voters.stream().map((voter) -> voter.release(key, id, keep)).toList());
		return TimeLimits.unlessDone(released, this.commandTimeout.toNanos(),
				() -> released.completeExceptionally(StoreException.noAnswerFrom(CAPABILITIES)));
	}

	/** Only hand-overs and shared holds need it. */
	@Override
	public CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		return CompletableFuture
			.failedFuture(new StoreException(StoreException.Kind.DENIED, "Redlock cannot swap a hold id", null));
	}

	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		return Votes.count(this.nodes.stream().map((node) -> node.reaches(key)).toList(), Boolean::booleanValue)
			.thenApply(Votes::carried);
	}

	/** The number is written back to a majority, which every later majority overlaps. */
	@Override
	public CompletableFuture<Long> fence(String key, HoldId id, long least) {
		return highest(key, id, least).thenCompose((chosen) -> (chosen == 0) ? CompletableFuture.completedFuture(0L)
				: highest(key, id, chosen).thenApply((stored) -> (stored == 0) ? 0L : chosen));
	}

	private CompletableFuture<Long> highest(String key, HoldId id, long least) {
		return Votes.count(onAll((node) -> node.fence(key, id, least)), (number) -> number > 0)
			.thenApply((votes) -> votes.outcome() ? Collections.max(votes.yes()) : 0L);
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		List<Runnable> stops = this.nodes.stream().map(LockExecutor::connect).toList();
		return () -> {
			awaitReleases();
			stops.forEach(Runnable::run);
		};
	}

	/** A disconnect would leave keys on the nodes that the majority went on without. */
	private void awaitReleases() {
		CompletableFuture<?>[] releases = this.voters.stream()
			.flatMap((voter) -> voter.takeOpenReleases().stream())
			.toArray(CompletableFuture[]::new);
		TimeLimits.awaitEnd(CompletableFuture.allOf(releases), this.commandTimeout.toNanos());
	}

	/** Reports a hold that any node has, since even a minority's can keep others out. */
	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		return askAll((node) -> node.inspect(key)).thenApply((answers) -> {
			Map<Optional<HoldId>, Snapshot.Entry> holders = new LinkedHashMap<>();
			answers.forEach((answer) -> answer.holders()
				.forEach((entry) -> holders.putIfAbsent(Optional.ofNullable(entry.id()), entry)));
			return new Snapshot(List.copyOf(holders.values()), List.of());
		});
	}

	@Override
	public CompletableFuture<Boolean> evict(String key, HoldId id) {
		return askAll((node) -> node.evict(key, id)).thenApply((answers) -> answers.contains(true));
	}

	@Override
	public ReportStore reports() {
		return new MajorityReportStore(this.nodes.stream().map(LockExecutor::reports).toList());
	}

	@Override
	public JobStore jobs() {
		return new MajorityJobStore(this.nodes.stream().map(LockExecutor::jobs).toList());
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		return Votes.all(onAll(LockExecutor::quorum))
			.thenApply((votes) -> new Quorum(votes.yes().stream().mapToInt(Quorum::answering).sum(), votes.nodes()));
	}

	/** Waits for every node, and fails unless a majority answers. */
	private <T> CompletableFuture<List<T>> askAll(Function<LockExecutor, CompletableFuture<T>> command) {
		return Votes.all(onAll(command)).thenApply(Votes::ofMajority);
	}

	@Override
	public void close() {
		// A lock in a bean's destroy method comes after the stop.
		awaitReleases();
		this.nodes.forEach(LockExecutor::close);
	}

	private <T> List<CompletableFuture<T>> onAll(Function<LockExecutor, CompletableFuture<T>> command) {
		return this.voters.stream().map((voter) -> voter.send(command)).toList();
	}

	private static CompletableFuture<Boolean> outcome(List<CompletableFuture<Boolean>> calls) {
		return Votes.count(calls, Boolean::booleanValue).thenApply(Votes::outcome);
	}

}
