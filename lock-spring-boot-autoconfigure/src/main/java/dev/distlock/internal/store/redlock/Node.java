package dev.distlock.internal.store.redlock;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.StoreException;

/**
 * One voter. The engine repeats a release only while there is no majority for it, so the
 * releases that this node missed are made up for here, once it answers again.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are told apart by identity.
final class Node {

	/** Nodes could order a queue differently, so there is none and callers retry. */
	private static final AcquireOptions ONCE = new AcquireOptions(true, false);

	/** Commands that may yet write a token, and that its release must not overtake. */
	private final Map<HoldId, CompletableFuture<?>> unsettled = new ConcurrentHashMap<>();

	/** The first to be missed matter most: later acquires never reached the node. */
	private final Queue<Runnable> missed = new ArrayBlockingQueue<>(1000);

	/** Releases under way. Their callers wait only for a majority of the nodes. */
	private final Set<CompletableFuture<Boolean>> releasing = ConcurrentHashMap.newKeySet();

	private final LockExecutor store;

	Node(LockExecutor store) {
		this.store = store;
	}

	<T> CompletableFuture<T> send(Function<LockExecutor, CompletableFuture<T>> command) {
		return command.apply(this.store).thenApply((answer) -> {
			for (Runnable release = this.missed.poll(); release != null; release = this.missed.poll()) {
				release.run();
			}
			return answer;
		});
	}

	CompletableFuture<Boolean> reaches(String key) {
		return this.store.reaches(key);
	}

	Runnable start() {
		return this.store.connect();
	}

	CompletableFuture<AcquireResult> take(String key, HoldId token, Duration lease) {
		return beforeRelease(token, ask(key, token, lease));
	}

	void retake(CompletableFuture<Boolean> needed, String key, HoldId token, Duration lease) {
		beforeRelease(token, needed
			.thenCompose((yes) -> yes ? ask(key, token, lease) : CompletableFuture.completedFuture(AcquireResult.WON)));
	}

	private CompletableFuture<AcquireResult> ask(String key, HoldId token, Duration lease) {
		return send((node) -> node.acquire(key, token, lease, ONCE));
	}

	private <T> CompletableFuture<T> beforeRelease(HoldId token, CompletableFuture<T> command) {
		CompletableFuture<?> all = this.unsettled.merge(token, command, CompletableFuture::allOf);
		all.handle((done, failure) -> this.unsettled.remove(token, all));
		return command;
	}

	/** Releases what the attempt may have written. */
	void undo(CompletableFuture<AcquireResult> attempt, String key, HoldId token) {
		CompletableFuture<Boolean> mayBeWritten = attempt.handle((answer, failure) -> (failure != null)
				? StoreException.from(failure).mayHaveRun() : answer instanceof AcquireResult.Won);
		track(mayBeWritten.thenCompose(
				(written) -> written ? release(key, token, Duration.ZERO) : CompletableFuture.completedFuture(false)));
	}

	CompletableFuture<Boolean> release(String key, HoldId token, Duration keep) {
		return track(this.unsettled.getOrDefault(token, CompletableFuture.completedFuture(true))
			.handle((done, failure) -> true)
			.thenCompose((settled) -> send((node) -> node.release(key, token, keep)))
			.whenComplete((held, failure) -> {
				if (failure != null && keep.isZero()) {
					this.missed.offer(() -> this.store.release(key, token, keep));
				}
			}));
	}

	private CompletableFuture<Boolean> track(CompletableFuture<Boolean> release) {
		this.releasing.add(release);
		release.handle((held, failure) -> this.releasing.remove(release));
		return release;
	}

	/** Returns the releases under way. Each is returned once, to be waited for once. */
	List<CompletableFuture<Boolean>> takeOpenReleases() {
		List<CompletableFuture<Boolean>> open = List.copyOf(this.releasing);
		open.forEach(this.releasing::remove);
		return open;
	}

	void close() {
		this.store.close();
	}

}
