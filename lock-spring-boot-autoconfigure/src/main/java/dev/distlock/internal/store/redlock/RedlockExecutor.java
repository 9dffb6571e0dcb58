package dev.distlock.internal.store.redlock;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.internal.store.Attempt;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.TimeLimits;
import dev.distlock.internal.store.Token;

/**
 * Asks all nodes at once and goes by the majority. The engine counts the lease from
 * before the request, less its drift margin, so a slow win does not count.
 */
public final class RedlockExecutor implements LockExecutor {

	/** Nodes could order a queue differently, so there is none and callers retry. */
	private static final Approach ONCE = new Approach(true, false);

	private static final Duration GRACE = Duration.ofMillis(50);

	private final List<Node> nodes;

	private final Duration commandTimeout;

	/** Acquires that a slow node has yet to answer, and a release must not overtake. */
	private final Map<Token, List<CompletableFuture<Attempt>>> unsettled = new ConcurrentHashMap<>();

	public RedlockExecutor(List<LockExecutor> nodes, Duration commandTimeout) {
		this.nodes = nodes.stream().map(Node::new).toList();
		this.commandTimeout = commandTimeout;
	}

	@Override
	public CompletableFuture<Attempt> acquire(String key, Token token, Duration lease, Approach approach) {
		List<CompletableFuture<Attempt>> calls = onAll((node) -> node.acquire(key, token, lease, ONCE));
		this.unsettled.put(token, calls);
		CompletableFuture.allOf(calls.toArray(CompletableFuture[]::new))
			.handle((done, failure) -> this.unsettled.remove(token, calls));
		return Votes.count(calls, Attempt.WON::equals, GRACE).thenApply((votes) -> {
			if (votes.carried()) {
				return Attempt.WON;
			}
			release(key, token, Duration.ZERO);
			if (votes.majorityAnswered()) {
				return votes.no().get(0);
			}
			throw votes.noMajority();
		});
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, Token token, Duration lease) {
		return outcome(onAll((node) -> node.renew(key, token, lease)));
	}

	@Override
	public CompletableFuture<Boolean> release(String key, Token token, Duration keep) {
		List<CompletableFuture<Attempt>> acquires = this.unsettled.get(token);
		List<CompletableFuture<Boolean>> calls = new ArrayList<>();
		for (Node node : this.nodes) {
			calls.add((acquires == null) ? node.release(key, token, keep)
					: acquires.get(calls.size())
						.handle((attempt, failure) -> true)
						.thenCompose((settled) -> node.release(key, token, keep)));
		}
		return TimeLimits.failAfter(this.commandTimeout.toNanos(), outcome(calls));
	}

	/** The number is written back to a majority, which every later majority overlaps. */
	@Override
	public CompletableFuture<Long> fence(String key, Token token, long least) {
		return highest(key, token, least).thenCompose((chosen) -> (chosen == 0) ? CompletableFuture.completedFuture(0L)
				: highest(key, token, chosen).thenApply((stored) -> (stored == 0) ? 0L : chosen));
	}

	private CompletableFuture<Long> highest(String key, Token token, long least) {
		return Votes.count(onAll((node) -> node.fence(key, token, least)), (number) -> number > 0, null)
			.thenApply((votes) -> votes.outcome() ? Collections.max(votes.yes()) : 0L);
	}

	@Override
	public Runnable listen(String instanceId, Consumer<String> wakeUp) {
		return () -> {
		};
	}

	/** Reports a hold that any node has, since even a minority's can keep others out. */
	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		return fromMajority(onAll((node) -> node.inspect(key))).thenApply((answers) -> {
			Map<Optional<Token>, Snapshot.Entry> holders = new LinkedHashMap<>();
			answers.forEach((answer) -> answer.holders()
				.forEach((entry) -> holders.putIfAbsent(Optional.ofNullable(entry.token()), entry)));
			return new Snapshot(List.copyOf(holders.values()), List.of());
		});
	}

	@Override
	public CompletableFuture<Boolean> evict(String key, Token token) {
		return fromMajority(onAll((node) -> node.evict(key, token))).thenApply((answers) -> answers.contains(true));
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		return Votes.all(onAll(LockExecutor::quorum))
			.thenApply((votes) -> new Quorum(votes.yes().stream().mapToInt(Quorum::answering).sum(), votes.nodes()));
	}

	private static <T> CompletableFuture<List<T>> fromMajority(List<CompletableFuture<T>> calls) {
		return Votes.all(calls).thenApply((votes) -> {
			if (!votes.carried()) {
				throw votes.noMajority();
			}
			return votes.yes();
		});
	}

	@Override
	public void close() {
		this.nodes.forEach(Node::close);
	}

	private <T> List<CompletableFuture<T>> onAll(Function<LockExecutor, CompletableFuture<T>> command) {
		return this.nodes.stream().map((node) -> node.send(command)).toList();
	}

	private static CompletableFuture<Boolean> outcome(List<CompletableFuture<Boolean>> calls) {
		return Votes.count(calls, Boolean::booleanValue, null).thenApply(Votes::outcome);
	}

}
