package dev.distlock.internal.engine;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.Printable;
import org.jspecify.annotations.Nullable;

/**
 * A key that this JVM has won, and its watchdog: it renews the key until it is released,
 * and declares it lost when the local deadline passes or the store denies it.
 */
final class Ownership {

	private static final System.Logger LOG = System.getLogger(Ownership.class.getName());

	private static final String GONE = "its key was deleted, evicted or lost in a failover";

	private static final long FIRST_RETRY_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);

	final Ticket ticket;

	final Terms terms;

	private final LockEngine engine;

	private final Line line;

	private final long wonAt;

	private volatile boolean minimumSecured;

	/** Written under this object's monitor, which also guards the fields below. */
	private volatile long deadline;

	private volatile @Nullable String lossReason;

	/** The deadline is the maximum hold time, so there is no more to renew. */
	private boolean lastLease;

	private boolean released;

	private byte failedRenewals;

	private final List<Hold> holds = new ArrayList<>(1);

	/** Work has run under it, so its minimum hold applies. */
	private boolean used;

	private @Nullable Future<?> alarm;

	private List<Runnable> watchers = List.of();

	Ownership(LockEngine engine, Line line, Ticket ticket, Terms terms, long sentAt) {
		this.engine = engine;
		this.line = line;
		this.ticket = ticket;
		this.terms = terms;
		this.wonAt = now();
		this.deadline = deadline(sentAt, terms.lease().toNanos());
		this.lastLease = terms.lease().equals(terms.maxHold());
	}

	/** Redis's clock may run faster than ours, and it counts whole milliseconds. */
	private static long deadline(long sentAt, long lease) {
		return sentAt + lease - lease / 100 - TimeUnit.MILLISECONDS.toNanos(2);
	}

	synchronized void start() {
		this.engine.add(this);
		awaitRenewal();
	}

	synchronized Hold newHold() {
		Hold hold = new Hold(this.engine, this);
		this.holds.add(hold);
		return hold;
	}

	synchronized List<Hold> holds() {
		return List.copyOf(this.holds);
	}

	private static void tell(List<Hold> holds, Consumer<Occupant> event) {
		holds.stream().map(Hold::occupant).filter(Objects::nonNull).forEach(event);
	}

	/** As {@link #isHeld()}, without declaring a loss. */
	boolean isValid() {
		return this.lossReason == null && now() - this.deadline < 0;
	}

	boolean isHeld() {
		if (isValid()) {
			return true;
		}
		// Even if a renewal has just come in: a caller that saw false never sees true.
		expire();
		return false;
	}

	@Nullable String lossReason() {
		return this.lossReason;
	}

	boolean canPassTo(Terms next) {
		return this.terms.equals(next) && !this.terms.timed() && isValid()
				&& now() - this.wonAt < this.engine.settings.localHandoff().toNanos();
	}

	/** Returns false, and keeps nothing, if it is lost already. */
	synchronized boolean watch(Runnable watcher) {
		if (this.lossReason != null) {
			return false;
		}
		if (this.watchers.isEmpty()) {
			this.watchers = new ArrayList<>(1);
		}
		return this.watchers.add(watcher);
	}

	synchronized void unwatch(Runnable watcher) {
		if (!this.watchers.isEmpty()) {
			this.watchers.remove(watcher);
		}
	}

	private void awaitRenewal() {
		long left = this.deadline - now();
		alarm(this.lastLease ? left : left - 2 * this.terms.lease().toNanos() / 3);
	}

	private void alarm(long delay) {
		disarm();
		this.alarm = this.engine.timer.schedule(delay, this::renew);
	}

	private void disarm() {
		if (this.alarm != null) {
			this.alarm.cancel(false);
		}
	}

	/** Also called early, to check a lease that may have been released by force. */
	void renew() {
		long sentAt = now();
		synchronized (this) {
			if (this.released || this.lossReason != null) {
				return;
			}
			// Expiry is noticed on time even while the renewal hangs.
			alarm(this.deadline - sentAt);
		}
		if (!isHeld()) {
			return;
		}
		Duration maxHold = this.terms.maxHold();
		long allowed = (maxHold != null) ? maxHold.toNanos() - (sentAt - this.wonAt) : Long.MAX_VALUE;
		long lease = Math.max(0, Math.min(this.terms.lease().toNanos(), allowed));
		this.engine.store.renew(this.line.key, this.ticket.token(), Duration.ofNanos(lease))
			.whenComplete((held, failure) -> {
				if (failure == null && !held) {
					lose(GONE, false);
				}
				else {
					renewalEnded(failure, deadline(sentAt, lease), lease >= allowed);
				}
			});
	}

	private void renewalEnded(@Nullable Throwable failure, long newDeadline, boolean last) {
		synchronized (this) {
			if (this.released || !isValid()) {
				return;
			}
			if (failure == null) {
				this.deadline = (newDeadline - this.deadline > 0) ? newDeadline : this.deadline;
				this.lastLease = last;
				this.failedRenewals = 0;
				awaitRenewal();
				return;
			}
			alarm(Math.min(this.deadline - now(),
					Math.min(this.terms.lease().toNanos() / 20, FIRST_RETRY_PAUSE << this.failedRenewals)));
			this.failedRenewals = (byte) Math.min(2, this.failedRenewals + 1);
		}
		tell(holds(), Occupant::renewalFailed);
		LOG.log(Level.DEBUG, () -> "Renewing lock " + Printable.of(this.line.key) + " failed", failure);
	}

	/** Yields 0, and declares the loss, if the store denies the key. */
	CompletableFuture<Long> fence() {
		return this.engine.store.fence(this.line.key, this.ticket.token(), 1).thenApply((number) -> {
			if (number == 0) {
				lose(GONE, false);
			}
			return number;
		});
	}

	/**
	 * Makes the key last to its minimum hold, which a crash would otherwise cut down to
	 * one lease. The local deadline stays, so renewals and the loss come as they would
	 * have.
	 */
	CompletableFuture<?> secureMinimum() {
		Duration left = Duration.ofNanos(Math.max(0, minimumLeft())).plusMillis(1);
		return this.engine.store.renew(this.line.key, this.ticket.token(), left).thenAccept((held) -> {
			this.minimumSecured = held;
			if (!held) {
				lose(GONE, false);
			}
		});
	}

	boolean expiresBeforeMinimum() {
		return !this.minimumSecured && !this.terms.minHold().isZero() && minimumLeft() > this.deadline - now();
	}

	private long minimumLeft() {
		return this.terms.minHold().toNanos() - (now() - this.wonAt);
	}

	private void expire() {
		boolean atMaximum;
		synchronized (this) {
			atMaximum = this.lastLease;
		}
		lose(atMaximum ? "it reached its maximum hold time" : "it could not be renewed within its lease time", false);
	}

	/** Once the release is sent, only the release's own answer can show a loss. */
	void lose(String reason, boolean foundByRelease) {
		List<Runnable> toTell;
		List<Hold> users;
		synchronized (this) {
			if (this.lossReason != null || (this.released && !foundByRelease)) {
				return;
			}
			this.lossReason = reason;
			disarm();
			toTell = this.watchers;
			users = holds();
			this.watchers = List.of();
		}
		toTell.forEach(Runnable::run);
		tell(users, Occupant::lost);
		this.engine.alerts()
			.warn("were lost: " + reason,
					() -> LOG.log(Level.WARNING, "Lock " + Printable.of(this.line.key) + " was lost: " + reason));
		end();
	}

	/** Ends one hold. Yields false if the key was lost while that hold used it. */
	CompletableFuture<Boolean> release(Hold hold, LockExecutor via, boolean used) {
		if (!used || !this.ticket.token().mode().isGroup() || holds().size() == 1 || !isValid()) {
			return leave(hold, via, used);
		}
		// Only a group's last reader sends a release, so the others ask. The hold stays
		// until the answer, or that release could overtake the question.
		return this.engine.store.renew(this.line.key, this.ticket.token(), Duration.ZERO).handle((held, failure) -> {
			if (failure == null && !held) {
				lose(GONE, false);
			}
			return true;
		}).thenCompose((asked) -> leave(hold, this.engine.store, true));
	}

	private CompletableFuture<Boolean> leave(Hold hold, LockExecutor via, boolean used) {
		boolean intact = isHeld();
		boolean last;
		synchronized (this) {
			this.holds.remove(hold);
			last = this.holds.isEmpty();
			this.used |= used;
		}
		if (!last || (intact && this.line.pass(this))) {
			return CompletableFuture.completedFuture(intact);
		}
		long keep;
		synchronized (this) {
			this.released = true;
			disarm();
			keep = this.used ? minimumLeft() : 0;
		}
		if (!intact) {
			this.engine.cleaner.release(this.engine.store, this.ticket, keep, minimumLeft());
			return CompletableFuture.completedFuture(false);
		}
		return this.engine.cleaner.release(via, this.ticket, keep, minimumLeft()).handle((held, failure) -> {
			// After the deadline, the key may just have expired with the work long done.
			boolean lost = failure == null && !held && now() - this.deadline < 0;
			if (lost) {
				lose(GONE, true);
				tell(List.of(hold), Occupant::lost);
			}
			else if (failure != null) {
				this.engine.alerts()
					.warn("are being released in the background",
							() -> LOG.log(Level.WARNING,
									"Lock " + Printable.of(this.line.key) + " is being released in the background. "
											+ StoreException.from(failure).getMessage()));
			}
			end();
			return !lost;
		});
	}

	private void end() {
		this.line.ended(this);
		this.engine.remove(this);
	}

	private long now() {
		return this.engine.timer.now();
	}

}
