package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.support.Printable;
import org.jspecify.annotations.Nullable;

/**
 * One caller in a line. A grant, a failure and a cancellation race to complete this
 * future, and the one that does decides.
 */
final class Waiter extends CompletableFuture<Hold> {

	final Terms terms;

	final long since;

	private final Line line;

	/** Its wait was ended early by a shutdown, so a refusal does not mean busy. */
	private volatile boolean dismissed;

	Waiter(Line line, Terms terms, long since) {
		this.line = line;
		this.terms = terms;
		this.since = since;
	}

	/** Keeps the task scheduled only for as long as this waiter waits. */
	void alarm(Future<?> task) {
		handle((hold, failure) -> task.cancel(false));
	}

	void dismiss() {
		this.dismissed = true;
	}

	void grant(Hold hold) {
		if (!complete(hold)) {
			hold.giveBack();
		}

	}

	void busy(@Nullable String holder, long now) {
		if (this.dismissed) {
			unavailable("The application is shutting down", null);
			return;
		}
		Duration waited = Duration.ofNanos(now - this.since);
		String by = (holder != null) ? " by " + Printable.of(holder) : "";
		completeExceptionally(new LockBusyException(
				"Lock " + Printable.of(this.line.key) + " is held" + by + "; waited " + waited.toMillis() + " ms",
				List.of(this.line.key), holder, waited));

	}

	void unavailable(@Nullable String reason, @Nullable Throwable cause) {
		completeExceptionally(new LockUnavailableException(
				"Lock " + Printable.of(this.line.key) + " is unavailable. " + reason, List.of(this.line.key), cause));

	}

	@Override
	public boolean cancel(boolean mayInterruptIfRunning) {
		boolean cancelled = super.cancel(mayInterruptIfRunning);
		if (cancelled) {

			this.line.leave(this);
		}
		return cancelled;
	}

}
