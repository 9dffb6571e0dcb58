package dev.distlock.internal.store.redlock;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Token;

/**
 * One voter. The engine repeats a release only while there is no majority for it, so the
 * releases that this node missed are made up for here, once it answers again.
 */
final class Node {

	/** The first to be missed matter most: later acquires never reached the node. */
	private final Queue<Runnable> missed = new ArrayBlockingQueue<>(1000);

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

	CompletableFuture<Boolean> release(String key, Token token, Duration keep) {
		return send((node) -> node.release(key, token, keep)).whenComplete((held, failure) -> {
			if (failure != null && keep.isZero()) {
				this.missed.offer(() -> this.store.release(key, token, keep));
			}
		});
	}

	void close() {
		this.store.close();
	}

}
