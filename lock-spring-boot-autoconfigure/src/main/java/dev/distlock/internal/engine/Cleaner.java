package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.LockExecutor;

/**
 * Sends every release, and repeats it for up to a lease: until one is answered or, if an
 * earlier command may still arrive and take the key, throughout.
 */
final class Cleaner {

	private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(50);

	private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(1);

	private final LockExecutor store;

	private final Timer timer;

	Cleaner(LockExecutor store, Timer timer) {
		this.store = store;
		this.timer = timer;
	}

	void abandon(Ticket ticket) {
		release(this.store, ticket, 0);
	}

	/** Returns the outcome of the first try, which goes through {@code via}. */
	CompletableFuture<Boolean> release(LockExecutor via, Ticket ticket, long keep) {
		return send(via, ticket, this.timer.now(), keep, FIRST_PAUSE);
	}

	private CompletableFuture<Boolean> send(LockExecutor via, Ticket ticket, long start, long keep, long pause) {
		Duration keepStill = (keep > 0) ? Duration.ofNanos(Math.max(0, keep - (this.timer.now() - start)))
				: Duration.ZERO;
		return via.release(ticket.key(), ticket.token(), keepStill).whenComplete((held, failure) -> {
			if ((failure != null || ticket.doubtful()) && this.timer.now() - start < ticket.lease().toNanos()) {
				this.timer.schedule(pause,
						() -> send(this.store, ticket, start, keep, Math.min(2 * pause, LONGEST_PAUSE)));
			}
		});
	}

}
