package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Timer;
import org.jspecify.annotations.Nullable;

/**
 * One caller that waits for a key. A grant, a failure and a cancellation race to complete
 * this future, and the one that does decides.
 */
final class Waiter extends CompletableFuture<List<Hold>> {

	final HoldRequest request;

	/** When it began to wait. */
	final long since;

	private final Consumer<Waiter> onCancel;

	/** A shutdown has cut its wait short, so a refusal does not mean busy. */
	private volatile boolean dismissed;

	Waiter(HoldRequest request, long since, Consumer<Waiter> onCancel) {
		this.request = request;
		this.since = since;
		this.onCancel = onCancel;
	}

	HoldPolicy policy() {
		return this.request.policy();
	}

	Caller caller() {
		return this.request.caller();
	}

	/** Returns the wait time in nanoseconds. */
	long waitTime() {
		return TimeUnit.NANOSECONDS.convert(this.request.waitTime());
	}

	/** Runs the task that long after its wait time is up, unless it has ended by then. */
	void afterWaitTime(Timer timer, long further, Runnable task) {
		if (!isDone()) {
			Future<?> alarm = timer.schedule(waitTime() - (timer.now() - this.since) + further, task);
			handle((holds, failure) -> alarm.cancel(false));
		}
	}

	Wait asOf(long now, boolean refused) {
		return new Wait(hashCode(), this.since, this.request.key(), policy().mode(), caller(),
				Duration.ofNanos(now - this.since), refused);
	}

	void dismiss() {
		this.dismissed = true;
	}

	void grant(List<Hold> holds) {
		if (!complete(holds)) {
			Hold.giveBack(holds);
		}
	}

	void busy(@Nullable String holder, long now) {
		if (this.dismissed) {
			unavailable("The application is shutting down", null);
			return;
		}
		String key = this.request.key();
		Duration waited = Duration.ofNanos(now - this.since);
		String by = (holder != null) ? " by " + LogText.of(holder) : "";
		completeExceptionally(new LockBusyException(
				"Lock " + LogText.of(key) + " is held" + by + "; waited " + waited.toMillis() + " ms", List.of(key),
				holder, waited));
	}

	void unavailable(@Nullable String reason, @Nullable Throwable cause) {
		completeExceptionally(unavailable(this.request.key(), reason, cause));
	}

	static LockUnavailableException unavailable(String key, @Nullable String reason, @Nullable Throwable cause) {
		return new LockUnavailableException("Lock " + LogText.of(key) + " is unavailable. " + reason, List.of(key),
				cause);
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
