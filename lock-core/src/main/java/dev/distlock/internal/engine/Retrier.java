package dev.distlock.internal.engine;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.function.Supplier;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.Timer;

/**
 * Repeats a command whose answer a holder is waiting for. Commands that nobody waits for
 * go through the {@link RetryBudget} instead.
 */
final class Retrier {

	private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

	private final Timer timer;

	/** The next tries. A shutdown drops the timer's tasks, so it runs these itself. */
	private final Set<Runnable> pausing = ConcurrentHashMap.newKeySet();

	private volatile boolean closed;

	Retrier(Timer timer) {
		this.timer = timer;
	}

	/**
	 * Sends the command until it is answered, or the returned future is completed from
	 * outside.
	 * @param tryAgain is given each failure, and the time at which the next try would be
	 * sent
	 */
	<T> CompletableFuture<T> run(Supplier<CompletableFuture<T>> command, BiPredicate<StoreException, Long> tryAgain) {
		CompletableFuture<T> result = new CompletableFuture<>();
		send(command, tryAgain, result);
		return result;
	}

	private <T> void send(Supplier<CompletableFuture<T>> command, BiPredicate<StoreException, Long> tryAgain,
			CompletableFuture<T> result) {
		if (result.isDone()) {
			return;
		}
		boolean lastTry = this.closed;
		command.get().whenComplete((answer, thrown) -> {
			if (thrown == null) {
				result.complete(answer);
			}
			else if (tryAgain.test(StoreException.from(thrown), this.timer.now() + PAUSE) && !lastTry) {
				afterPause(() -> send(command, tryAgain, result));
			}
			else {
				result.completeExceptionally(StoreException.from(thrown));
			}
		});
	}

	private void afterPause(Runnable nextTry) {
		this.pausing.add(nextTry);
		this.timer.schedule(PAUSE, () -> endPause(nextTry));
		if (this.closed) {
			endPause(nextTry);
		}
	}

	private void endPause(Runnable nextTry) {
		if (this.pausing.remove(nextTry)) {
			nextTry.run();
		}
	}

	/** Gives each command one last try, at once. */
	void close() {
		this.closed = true;
		this.pausing.forEach(this::endPause);
	}

}
