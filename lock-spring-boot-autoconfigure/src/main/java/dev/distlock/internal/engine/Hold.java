package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.Token;
import dev.distlock.internal.support.Printable;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/** One caller's use of one key, counted so that the caller can re-enter it. */
public final class Hold {

	private static final long RETRY_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

	private final LockEngine engine;

	private final Ownership ownership;

	private final AtomicInteger entries = new AtomicInteger(1);

	private final AtomicLong fencingToken = new AtomicLong();

	private volatile @Nullable Occupant occupant;

	Hold(LockEngine engine, Ownership ownership) {
		this.engine = engine;
		this.ownership = ownership;
	}

	public String key() {
		return this.ownership.ticket.key();
	}

	public Token token() {
		return this.ownership.ticket.token();
	}

	public void occupy(Occupant occupant) {
		this.occupant = occupant;
	}

	public @Nullable Occupant occupant() {
		return this.occupant;
	}

	public Terms terms() {
		return this.ownership.terms;
	}

	public boolean isHeld() {
		return this.entries.get() > 0 && this.ownership.isHeld();
	}

	public String lossReason() {
		return Objects.requireNonNullElse(this.ownership.lossReason(), "it was released");
	}

	/** Returns 0 until one has been fetched. */
	public long fencingToken() {
		return this.fencingToken.get();
	}

	/**
	 * Fetches a fencing token unless there is one.
	 * @param timeLeft as for {@link #secureMinimum}
	 */
	public CompletableFuture<?> fence(Duration timeLeft) {
		return (this.fencingToken.get() != 0) ? CompletableFuture.completedFuture(true)
				: prepare(
						() -> this.ownership.fence().thenAccept((number) -> this.fencingToken.compareAndSet(0, number)),
						timeLeft, "got no fencing token");
	}

	/** Whether a crash now would free the key within its minimum hold. */
	public boolean expiresBeforeMinimum() {
		return this.ownership.expiresBeforeMinimum();
	}

	/**
	 * Makes the key last to its minimum hold.
	 * @param timeLeft of the caller's wait, in which transient errors are retried;
	 * negative if it is overdue
	 */
	public CompletableFuture<?> secureMinimum(Duration timeLeft) {
		return prepare(this.ownership::secureMinimum, timeLeft, "could not be extended to its minimum hold");
	}

	/** It also ends, with nothing done, once the hold is lost or released. */
	private CompletableFuture<?> prepare(Supplier<CompletableFuture<?>> command, Duration timeLeft, String otherwise) {
		CompletableFuture<Boolean> done = new CompletableFuture<>();
		attempt(command, done, this.engine.timer.now() + timeLeft.toNanos() - RETRY_PAUSE);
		return TimeLimits
			.unlessDone(done, timeLeft.plus(this.engine.settings.commandTimeout()).toNanos(),
					() -> done.completeExceptionally(StoreException.noAnswerFrom(this.engine.capabilities())))
			.exceptionally((failure) -> {
				throw new LockUnavailableException("Lock " + Printable.of(key()) + " " + otherwise + ". "
						+ StoreException.from(failure).getMessage(), List.of(key()), failure);
			});
	}

	private void attempt(Supplier<CompletableFuture<?>> command, CompletableFuture<Boolean> done, long retryUntil) {
		if (!isHeld()) {
			done.complete(true);
			return;
		}
		command.get().whenComplete((reply, failure) -> {
			if (failure == null) {
				done.complete(true);
			}
			else if (StoreException.from(failure).kind() != StoreException.Kind.DENIED
					&& this.engine.timer.now() - retryUntil < 0) {
				TimeLimits.unlessDone(done, RETRY_PAUSE, () -> attempt(command, done, retryUntil));
			}
			else {
				done.completeExceptionally(StoreException.from(failure));
			}
		});
	}

	/** Adds an entry, unless the last one has been released. */
	public boolean reenter() {
		return this.entries.getAndUpdate((count) -> (count > 0) ? count + 1 : 0) > 0;
	}

	/**
	 * Runs the watcher, which must not block, at the moment of loss.
	 * @return false if that moment has passed
	 */
	public boolean watch(Runnable watcher) {
		return this.ownership.watch(watcher);
	}

	public void unwatch(Runnable watcher) {
		this.ownership.unwatch(watcher);
	}

	/**
	 * Ends one entry, and with the last one the hold.
	 * @param blocking whether this thread may be used to send
	 * @return whether the key was held throughout; it never fails
	 */
	public CompletableFuture<Boolean> release(boolean blocking) {
		return release(blocking, true);
	}

	/** Ends an entry under which no work ran, so that no minimum hold applies. */
	public void giveBack() {
		release(false, false);
	}

	private CompletableFuture<Boolean> release(boolean blocking, boolean used) {
		// Read first: once this entry is gone, another thread may release the key.
		boolean intact = this.ownership.isHeld();
		return (this.entries.decrementAndGet() > 0) ? CompletableFuture.completedFuture(intact)
				: this.ownership.release(this, this.engine.store(blocking), used);
	}

}
