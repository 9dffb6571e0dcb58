package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/**
 * One caller in a line. A grant, a failure and a cancellation race to complete this
 * future, and the one that does decides.
 */
final class Waiter extends CompletableFuture<Hold> {

	final HoldPolicy terms;

	final Caller caller;

	final Extras extras;

	final long since;

	/** In nanoseconds. */
	final long waitTime;

	private final String key;

	private final Consumer<Waiter> onCancel;

	/** Its wait was ended early by a shutdown, so a refusal does not mean busy. */
	private volatile boolean dismissed;

	/** What came with its key. Both are set before the grant, on the same thread. */
	private long fencingToken;

	private List<Hold> followers = List.of();

	Waiter(String key, HoldPolicy terms, Extras extras, Caller caller, long since, long waitTime,
			Consumer<Waiter> onCancel) {
		this.key = key;
		this.caller = caller;
		this.onCancel = onCancel;
		this.terms = terms;
		this.extras = extras;
		this.since = since;
		this.waitTime = waitTime;
	}

	/** Keeps the task scheduled only for as long as this waiter waits. */
	void alarm(Future<?> task) {
		handle((hold, failure) -> task.cancel(false));
	}

	Wait asOf(long now, boolean refused) {
		return new Wait(hashCode(), this.since, this.key, this.terms.mode(), this.caller,
				Duration.ofNanos(now - this.since), refused);
	}

	void dismiss() {
		this.dismissed = true;
	}

	void receive(long fencingToken, List<Hold> followers) {
		this.fencingToken = fencingToken;
		this.followers = followers;
	}

	void grant(EngineContext services, Grant grant) {
		Hold hold = new Hold(services, grant, this.caller, this.fencingToken, this.followers);
		if (!complete(hold)) {
			hold.giveBackWithFollowers();
		}
	}

	void busy(@Nullable String holder, long now) {
		if (this.dismissed) {
			unavailable("The application is shutting down", null);
			return;
		}
		Duration waited = Duration.ofNanos(now - this.since);
		String by = (holder != null) ? " by " + LogText.of(holder) : "";
		completeExceptionally(new LockBusyException(
				"Lock " + LogText.of(this.key) + " is held" + by + "; waited " + waited.toMillis() + " ms",
				List.of(this.key), holder, waited));

	}

	void unavailable(@Nullable String reason, @Nullable Throwable cause) {
		completeExceptionally(new LockUnavailableException(
				"Lock " + LogText.of(this.key) + " is unavailable. " + reason, List.of(this.key), cause));

	}

	@Override
	public boolean cancel(boolean mayInterruptIfRunning) {
		boolean cancelled = super.cancel(mayInterruptIfRunning);
		if (cancelled) {

			this.onCancel.accept(this);
		}
		return cancelled;
	}

}
