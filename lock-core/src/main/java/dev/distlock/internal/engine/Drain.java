package dev.distlock.internal.engine;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

import org.jspecify.annotations.Nullable;

/** Tells a shutdown when nothing is held, awaited or being released any more. */
final class Drain {

	private final AtomicInteger delays = new AtomicInteger();

	/** Null unless a shutdown has begun. */
	private volatile @Nullable Shutdown shutdown;

	CompletableFuture<?> begin(BooleanSupplier idle) {
		Shutdown begun = new Shutdown(idle, new CompletableFuture<>());
		this.shutdown = begun;
		return begun.over();
	}

	boolean hasBegun() {
		return this.shutdown != null;
	}

	/** To be called whenever the engine may have become idle. */
	void check() {
		Shutdown begun = this.shutdown;
		if (begun != null && begun.idle().getAsBoolean() && !isDelayed()) {
			begun.over().complete(true);
		}
	}

	/**
	 * Keeps the store connected for a release that no coordinator or grant accounts for.
	 * @return what must be run when that release has ended
	 */
	Runnable delay() {
		this.delays.incrementAndGet();
		return () -> {
			this.delays.decrementAndGet();
			check();
		};
	}

	boolean isDelayed() {
		return this.delays.get() > 0;
	}

	/** Ends the wait, since the store is being disconnected anyway. */
	void giveUp() {
		Optional.ofNullable(this.shutdown).ifPresent((begun) -> begun.over().complete(false));
	}

	void reset() {
		this.shutdown = null;
	}

	private record Shutdown(BooleanSupplier idle, CompletableFuture<Boolean> over) {

	}

}
