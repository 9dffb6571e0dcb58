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
 * Sends commands to one Redlock node, and sees that its keys are released. The engine
 * repeats a release only until a majority has it, so the releases that this node missed
 * are repeated here, once it answers again.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are told apart by identity.
final class Voter {

	/** Commands that may yet write a hold id, which its release must not overtake. */
	private final Map<HoldId, CompletableFuture<?>> unsettled = new ConcurrentHashMap<>();

	/** When full, it keeps the oldest: later acquires never reached the node either. */
	private final Queue<Runnable> missed = new ArrayBlockingQueue<>(1000);

	/** Releases under way. Their callers wait only for a majority of the nodes. */
	private final Set<CompletableFuture<Boolean>> releasing = ConcurrentHashMap.newKeySet();

	private final LockExecutor store;

	Voter(LockExecutor store) {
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

	CompletableFuture<AcquireResult> take(String key, HoldId id, Duration lease, int awaitedKeys) {
		return beforeRelease(id, ask(key, id, lease, awaitedKeys));
	}

	/** Takes the key again, if that turns out to be needed. */
	void retake(CompletableFuture<Boolean> needed, String key, HoldId id, Duration lease) {
		beforeRelease(id, needed
			.thenCompose((yes) -> yes ? ask(key, id, lease, 1) : CompletableFuture.completedFuture(AcquireResult.WON)));
	}

	/** Nodes could order a queue differently, so there is none and callers retry. */
	private CompletableFuture<AcquireResult> ask(String key, HoldId id, Duration lease, int awaitedKeys) {
		AcquireOptions once = new AcquireOptions(true, false, awaitedKeys);
		return send((node) -> node.acquire(key, id, lease, once));
	}

	private <T> CompletableFuture<T> beforeRelease(HoldId id, CompletableFuture<T> command) {
		CompletableFuture<?> all = this.unsettled.merge(id, command, CompletableFuture::allOf);
		all.handle((done, failure) -> this.unsettled.remove(id, all));
		return command;
	}

	/** Releases what the attempt may have written. */
	void undo(CompletableFuture<AcquireResult> attempt, String key, HoldId id) {
		CompletableFuture<Boolean> mayBeWritten = attempt.handle((answer, failure) -> (failure != null)
				? StoreException.from(failure).mayHaveRun() : answer instanceof AcquireResult.Won);
		track(mayBeWritten.thenCompose(
				(written) -> written ? release(key, id, Duration.ZERO) : CompletableFuture.completedFuture(false)));
	}

	CompletableFuture<Boolean> release(String key, HoldId id, Duration keep) {
		return track(this.unsettled.getOrDefault(id, CompletableFuture.completedFuture(true))
			.handle((done, failure) -> true)
			.thenCompose((settled) -> send((node) -> node.release(key, id, keep)))
			.whenComplete((held, failure) -> {
				if (failure != null && keep.isZero()) {
					this.missed.offer(() -> this.store.release(key, id, keep));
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

}
