package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

import dev.distlock.internal.store.StoreException;

/**
 * A command whose answer a holder waits for, such as one that must succeed before its
 * work starts. Transient errors are retried for as long as the holder can wait.
 */
final class Preparation {

	private static final long RETRY_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

	private final CompletableFuture<Boolean> done = new CompletableFuture<>();

	private final EngineContext services;

	private final Watchdog watchdog;

	private final BooleanSupplier wanted;

	private final Supplier<CompletableFuture<?>> command;

	Preparation(EngineContext services, Watchdog watchdog, BooleanSupplier wanted,
			Supplier<CompletableFuture<?>> command) {
		this.services = services;
		this.watchdog = watchdog;
		this.wanted = wanted;
		this.command = command;
	}

	/** It also ends, with nothing done, once the key is lost or no longer wanted. */
	CompletableFuture<Boolean> start(Duration timeLeft) {
		Future<?> limit = this.services.timer()
			.schedule(timeLeft.plus(this.services.settings().commandTimeout()).toNanos(),
					() -> this.done.completeExceptionally(this.services.noAnswer()));
		this.done.handle((result, failure) -> limit.cancel(false));
		attempt(this.services.now() + timeLeft.toNanos() - RETRY_PAUSE);
		return this.done;
	}

	private void attempt(long retryUntil) {
		if (this.done.isDone() || !this.wanted.getAsBoolean()) {
			this.done.complete(true);
			return;
		}
		this.command.get().whenComplete((reply, failure) -> {
			if (failure == null) {
				this.done.complete(true);
			}
			else if (StoreException.from(failure).kind() != StoreException.Kind.DENIED
					&& this.services.now() - retryUntil < 0) {
				retryLater(retryUntil);
			}
			else {
				this.done.completeExceptionally(StoreException.from(failure));
			}
		});
	}

	/** A shutdown drops the timer's tasks, but it also declares every key lost. */
	private void retryLater(long retryUntil) {
		Watcher giveUp = () -> this.done.complete(true);
		if (!this.watchdog.watch(giveUp)) {
			giveUp.lost();
			return;
		}
		this.services.timer().schedule(RETRY_PAUSE, () -> {
			this.watchdog.unwatch(giveUp);
			attempt(retryUntil);
		});
	}

}
