package dev.distlock.internal.engine;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Renews one grant every third of its lease, and reports each answer to the grant's
 * {@link Validity}. It knows nothing of waiting.
 */
final class Watchdog {

	private static final System.Logger LOG = System.getLogger(Watchdog.class.getName());

	private static final long FIRST_RETRY_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);

	private final EngineContext context;

	private final HoldPolicy policy;

	private final Validity validity;

	private final long wonAt;

	private volatile SentId sent;

	/** When the key was won, or else when its last successful renewal was sent. */
	private volatile long confirmedAt;

	/**
	 * The id is being replaced, so the store may rightly deny it. This object's monitor
	 * guards the fields from here on.
	 */
	private boolean swapping;

	private int failedRenewals;

	private @Nullable Future<?> alarm;

	Watchdog(EngineContext context, SentId sent, HoldPolicy policy, Validity validity) {
		this.context = context;
		this.sent = sent;
		this.policy = policy;
		this.validity = validity;
		this.wonAt = context.now();
		this.confirmedAt = this.wonAt;
	}

	SentId sentId() {
		return this.sent;
	}

	/** Returns the nanoseconds since the key was won. */
	long age() {
		return this.context.now() - this.wonAt;
	}

	/** Returns the nanoseconds since the store last said that the key is ours. */
	long sinceConfirmed() {
		return this.context.now() - this.confirmedAt;
	}

	/** Sets the alarm for the next renewal, or for the end of the last lease. */
	void start() {
		long reserve = this.validity.isInLastLease() ? 0 : 2 * this.policy.lease().toNanos() / 3;
		setAlarm(this.validity.timeLeft() - reserve);
	}

	/** Once the validity is no longer open, nothing sets the alarm again. */
	synchronized void cancelAlarm() {
		if (this.alarm != null) {
			this.alarm.cancel(false);
		}
	}

	private synchronized void setAlarm(long delay) {
		cancelAlarm();
		if (this.validity.isOpen()) {
			this.alarm = this.context.timer().schedule(delay, this::renew);
		}
	}

	/** Also called early, to check a lease that may have been released by force. */
	void renew() {
		long sentAt = this.context.now();
		// So that the expiry is noticed on time even while the renewal hangs.
		setAlarm(this.validity.timeLeft());
		if (this.validity.loss() == null && this.validity.isOpen()) {
			Duration maxHold = this.policy.maxHold();
			long allowed = (maxHold != null) ? maxHold.toNanos() - (sentAt - this.wonAt) : Long.MAX_VALUE;
			long lease = Math.max(0, Math.min(this.policy.lease().toNanos(), allowed));
			sendRenewal(sentAt, lease, lease >= allowed);
		}
	}

	/** Makes a lease that is not renewed last that long from now, unless it is lost. */
	CompletableFuture<Boolean> extend(Duration lease) {
		return sendRenewal(this.context.now(), lease.toNanos(), true);
	}

	private CompletableFuture<Boolean> sendRenewal(long sentAt, long lease, boolean last) {
		SentId asked = this.sent;
		return this.context.store().renew(asked, Duration.ofNanos(lease)).whenComplete((held, failure) -> {
			if (failure != null) {
				renewalFailed(failure);
				return;
			}
			this.context.outages().answered(asked.key());
			if (held) {
				renewed(sentAt, lease, last);
			}
			else if (isCurrent(asked)) {
				this.validity.denied();
			}
		});
	}

	private synchronized boolean isCurrent(SentId asked) {
		return !this.swapping && this.sent.equals(asked);
	}

	private synchronized void renewed(long sentAt, long lease, boolean last) {
		this.confirmedAt = sentAt;
		if (this.validity.renewed(sentAt, lease, last)) {
			this.failedRenewals = 0;
			start();
		}
	}

	private void renewalFailed(Throwable failure) {
		synchronized (this) {
			if (!this.validity.isOpen() || !this.validity.isValid()) {
				return;
			}
			long pause = Math.min(this.policy.lease().toNanos() / 20, FIRST_RETRY_PAUSE << this.failedRenewals);
			setAlarm(Math.min(this.validity.timeLeft(), pause));
			this.failedRenewals = Math.min(2, this.failedRenewals + 1);
		}
		this.validity.watchers().forEach(Watcher::renewalFailed);
		LOG.log(Level.DEBUG, () -> "Renewing lock " + LogText.of(this.sent.key()) + " failed", failure);
	}

	/**
	 * Asks the store whether it still has the key, and has it keep the key for at least
	 * that long. A denial is a loss. The local deadline stays as it is.
	 */
	CompletableFuture<Boolean> confirm(Duration atLeast) {
		long sentAt = this.context.now();
		return this.context.store().renew(this.sent, atLeast).thenApply((held) -> {
			if (held) {
				this.confirmedAt = sentAt;
			}
			else {
				this.validity.denied();
			}
			return held;
		});
	}

	/**
	 * Goes on with a shared id, and the same deadline. It blocks.
	 * @return false if it keeps the old id, or if the key is lost
	 */
	boolean changeTo(HoldId shared) {
		setSwapping(true);
		try {
			if (Waits.result(this.context.swaps().replace(this.sent, shared, Duration.ZERO))) {
				this.sent = this.sent.replacedBy(shared);
				return true;
			}
			this.validity.denied();
		}
		catch (StoreException ex) {
			if (ex.mayHaveRun()) {
				// A release now would let a writer in beside the reader.
				this.validity.lose("it got no answer as it became a read lock");
			}
		}
		finally {
			setSwapping(false);
			start();
		}
		return false;
	}

	private synchronized void setSwapping(boolean swapping) {
		this.swapping = swapping;
	}

}
