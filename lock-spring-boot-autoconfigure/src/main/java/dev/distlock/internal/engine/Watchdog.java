package dev.distlock.internal.engine;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one won key alive, and is the one place that knows whether it is lost: once the
 * local deadline has passed, or the store has denied the token. It knows nothing of
 * waiting.
 */
final class Watchdog {

	private static final System.Logger LOG = System.getLogger(Watchdog.class.getName());

	private static final String GONE = "its key was deleted, evicted or lost in a failover";

	private static final long FIRST_RETRY_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);

	private final EngineContext services;

	private final HoldPolicy terms;

	private final long wonAt;

	private final Runnable afterLoss;

	/** Written under this object's monitor, which also guards the fields below. */
	private volatile long deadline;

	private volatile SentToken sent;

	/** When the key was won, or else when its last successful renewal was sent. */
	private volatile long confirmedAt;

	private volatile @Nullable Loss loss;

	/** The deadline is the maximum hold time, so there is no more to renew. */
	private boolean lastLease;

	private boolean stopped;

	/** The token is being replaced, so the store may rightly deny it. */
	private boolean swapping;

	private byte failedRenewals;

	private @Nullable Future<?> alarm;

	private final List<Watcher> watchers = new ArrayList<>(1);

	/** The last argument runs once the watchers have been told of a loss. */
	Watchdog(EngineContext services, SentToken sent, HoldPolicy terms, long sentAt, Runnable afterLoss) {
		this.services = services;
		this.sent = sent;
		this.terms = terms;
		this.afterLoss = afterLoss;
		this.wonAt = services.now();
		this.confirmedAt = this.wonAt;
		this.deadline = deadline(sentAt, terms.lease().toNanos());
		this.lastLease = terms.lease().equals(terms.maxHold());
	}

	/** The store's clock may run faster than ours, and it counts whole milliseconds. */
	static long deadline(long sentAt, long lease) {
		return sentAt + lease - lease / 100 - TimeUnit.MILLISECONDS.toNanos(2);
	}

	synchronized void start() {
		awaitRenewal();
	}

	/** From now on, only the release's own answer can show a loss. */
	synchronized void stop() {
		this.stopped = true;
		disarm();
	}

	SentToken sent() {
		return this.sent;
	}

	/**
	 * Goes on with another token, and the same deadline. It blocks.
	 * @return false if it keeps the old one, or if the key is lost
	 */
	boolean changeTo(SentToken next) {
		synchronized (this) {
			this.swapping = true;
		}
		try {
			if (Swap.ofHolder(this.services, this.sent.token(), next, Duration.ZERO)) {
				this.sent = next;
				return true;
			}
			denied();
		}
		catch (StoreException ex) {
			if (ex.mayHaveRun()) {
				// A release now would let a writer in beside the reader.
				lose("it got no answer as it became a read lock");
			}
		}
		finally {
			synchronized (this) {
				this.swapping = false;
				if (this.loss == null) {
					awaitRenewal();
				}
			}
		}
		return false;
	}

	/** Makes a lease that is not renewed last that long from now, unless it is lost. */
	CompletableFuture<?> extend(Duration lease) {
		return ask(this.services.now(), lease.toNanos(), true);
	}

	/**
	 * Asks the store whether it still has the key, and has it keep the key for at least
	 * that long. A denial is a loss. The local deadline stays as it is.
	 */
	CompletableFuture<Boolean> confirm(Duration atLeast) {
		long sentAt = this.services.now();
		return this.services.store().renew(this.sent.key(), this.sent.token(), atLeast).thenApply((held) -> {
			if (held) {
				this.confirmedAt = sentAt;
			}
			else {
				denied();
			}
			return held;
		});
	}

	/** Returns the nanoseconds since the store last said that the key is ours. */
	long sinceConfirmed() {
		return this.services.now() - this.confirmedAt;
	}

	/** Returns the nanoseconds since the key was won. */
	long age() {
		return this.services.now() - this.wonAt;
	}

	/** Returns the nanoseconds to the deadline. */
	long timeLeft() {
		return this.deadline - this.services.now();
	}

	/** Whether the key is held, without declaring a loss if it is not. */
	boolean isValid() {
		return this.loss == null && timeLeft() > 0;
	}

	/** Returns null unless the key is lost. A deadline that has passed is declared. */
	@Nullable Loss loss() {
		if (!isValid()) {
			// Even if a renewal has just come in: no caller sees a loss undone.
			lose(isInLastLease() ? "it reached its maximum hold time"
					: "it could not be renewed within its lease time");
		}
		return this.loss;
	}

	private synchronized boolean isInLastLease() {
		return this.lastLease;
	}

	/** Returns false, and keeps nothing, if the key is lost already. */
	synchronized boolean watch(Watcher watcher) {
		return this.loss == null && this.watchers.add(watcher);
	}

	synchronized void unwatch(Watcher watcher) {
		this.watchers.remove(watcher);
	}

	/** Also called early, to check a lease that may have been released by force. */
	void renew() {
		long sentAt = this.services.now();
		synchronized (this) {
			if (this.stopped || this.loss != null) {
				return;
			}
			// Expiry is noticed on time even while the renewal hangs.
			alarm(this.deadline - sentAt);
		}
		if (loss() != null) {
			return;
		}
		Duration maxHold = this.terms.maxHold();
		long allowed = (maxHold != null) ? maxHold.toNanos() - (sentAt - this.wonAt) : Long.MAX_VALUE;
		long lease = Math.max(0, Math.min(this.terms.lease().toNanos(), allowed));
		ask(sentAt, lease, lease >= allowed);
	}

	private CompletableFuture<?> ask(long sentAt, long lease, boolean last) {
		SentToken asked = this.sent;
		return this.services.store()
			.renew(asked.key(), asked.token(), Duration.ofNanos(lease))
			.whenComplete((held, failure) -> {
				if (failure != null) {
					renewalFailed(failure);
					return;
				}
				this.services.outages().answered(asked.key());
				if (held) {
					this.confirmedAt = sentAt;
					renewed(deadline(sentAt, lease), last);
				}
				else if (isCurrent(asked)) {
					denied();
				}
			});
	}

	private synchronized boolean isCurrent(SentToken token) {
		return !this.swapping && this.sent.equals(token);
	}

	private synchronized void renewed(long newDeadline, boolean last) {
		if (!this.stopped && isValid()) {
			this.deadline = (newDeadline - this.deadline > 0) ? newDeadline : this.deadline;
			this.lastLease = last;
			this.failedRenewals = 0;
			awaitRenewal();
		}
	}

	private void renewalFailed(Throwable failure) {
		List<Watcher> toTell;
		synchronized (this) {
			if (this.stopped || !isValid()) {
				return;
			}
			alarm(Math.min(timeLeft(),
					Math.min(this.terms.lease().toNanos() / 20, FIRST_RETRY_PAUSE << this.failedRenewals)));
			this.failedRenewals = (byte) Math.min(2, this.failedRenewals + 1);
			toTell = List.copyOf(this.watchers);
		}
		toTell.forEach(Watcher::renewalFailed);
		LOG.log(Level.DEBUG, () -> "Renewing lock " + LogText.of(this.sent.key()) + " failed", failure);
	}

	/** The store has answered that the token does not hold the key. */
	void denied() {
		lose(GONE);
	}

	/** As {@link #denied()}, for the answer to the release. */
	@Nullable Loss deniedAtRelease() {
		declare(GONE, true);
		return this.loss;
	}

	void lose(String reason) {
		declare(reason, false);
	}

	private void declare(String reason, boolean evenIfStopped) {
		Loss declared = new Loss(this.sent.key(), reason);
		List<Watcher> toTell;
		synchronized (this) {
			if (this.loss != null || (this.stopped && !evenIfStopped)) {
				return;
			}
			this.loss = declared;
			disarm();
			toTell = List.copyOf(this.watchers);
			this.watchers.clear();
		}
		toTell.forEach(Watcher::lost);
		this.services.log()
			.warn("were lost: " + reason, () -> LOG.log(Level.WARNING,
					declared.message() + LogText.traces(toTell.stream().map(Watcher::traceId))));
		this.afterLoss.run();
	}

	private void awaitRenewal() {
		alarm(this.lastLease ? timeLeft() : timeLeft() - 2 * this.terms.lease().toNanos() / 3);
	}

	private void alarm(long delay) {
		disarm();
		this.alarm = this.services.timer().schedule(delay, this::renew);
	}

	private void disarm() {
		if (this.alarm != null) {
			this.alarm.cancel(false);
		}
	}

}
