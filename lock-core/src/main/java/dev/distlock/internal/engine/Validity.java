package dev.distlock.internal.engine;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/**
 * The one place that knows whether a grant is lost: once its local deadline has passed,
 * or the store has denied its id. Asking does no I/O and looks at the clock, so a process
 * that was paused gets the right answer before any timer has fired. A loss is never
 * undone.
 */
final class Validity {

	private static final System.Logger LOG = System.getLogger(Validity.class.getName());

	private static final String DENIED = "its key was deleted, evicted or lost in a failover";

	private final EngineContext context;

	private final String key;

	private final Runnable afterLoss;

	/** This object's monitor guards all writes to the fields from here on. */
	private volatile long deadline;

	/** The deadline is the end of the maximum hold time, so there is no more to renew. */
	private volatile boolean lastLease;

	private volatile @Nullable Loss loss;

	/** The grant is being released, and only the answer to that can still show a loss. */
	private volatile boolean closed;

	private final List<Watcher> watchers = new ArrayList<>(1);

	/** The last argument runs once the watchers have been told of a loss. */
	Validity(EngineContext context, String key, HoldPolicy policy, long leaseStart, Runnable afterLoss) {
		this.context = context;
		this.key = key;
		this.afterLoss = afterLoss;
		this.deadline = deadline(leaseStart, policy.lease().toNanos());
		this.lastLease = policy.lease().equals(policy.maxHold());
	}

	/** The store's clock may run faster than ours, and it counts whole milliseconds. */
	static long deadline(long leaseStart, long lease) {
		return leaseStart + lease - lease / 100 - TimeUnit.MILLISECONDS.toNanos(2);
	}

	/** Returns the nanoseconds to the deadline. */
	long timeLeft() {
		return this.deadline - this.context.now();
	}

	boolean isInLastLease() {
		return this.lastLease;
	}

	/** Whether the key is held, without declaring a loss if it is not. */
	boolean isValid() {
		return this.loss == null && timeLeft() > 0;
	}

	/** Whether the grant is neither being released nor known to be lost. */
	boolean isOpen() {
		return !this.closed && this.loss == null;
	}

	/** Returns null unless the key is lost. A deadline that has passed is declared. */
	@Nullable Loss loss() {
		if (!isValid()) {
			lose(this.lastLease ? "it reached its maximum hold time" : Loss.NOT_RENEWED);
		}
		return this.loss;
	}

	/** Moves the deadline on. Returns false if the renewal has come too late for that. */
	synchronized boolean renewed(long sentAt, long lease, boolean last) {
		if (this.closed || !isValid()) {
			return false;
		}
		long renewedTo = deadline(sentAt, lease);
		this.deadline = (renewedTo - this.deadline > 0) ? renewedTo : this.deadline;
		this.lastLease = last;
		return true;
	}

	synchronized void close() {
		this.closed = true;
	}

	/** Returns false, and keeps nothing, if the key is lost already. */
	synchronized boolean watch(Watcher watcher) {
		return this.loss == null && this.watchers.add(watcher);
	}

	synchronized void unwatch(Watcher watcher) {
		this.watchers.remove(watcher);
	}

	synchronized List<Watcher> watchers() {
		return List.copyOf(this.watchers);
	}

	/** The store has answered that the id does not hold the key. */
	void denied() {
		lose(DENIED);
	}

	/** As {@link #denied()}, for the answer to the release. */
	@Nullable Loss deniedAtRelease() {
		declare(DENIED, true);
		return this.loss;
	}

	void lose(String reason) {
		declare(reason, false);
	}

	private void declare(String reason, boolean evenIfClosed) {
		Loss declared = new Loss(this.key, reason);
		List<Watcher> toTell;
		synchronized (this) {
			if (this.loss != null || (this.closed && !evenIfClosed)) {
				return;
			}
			this.loss = declared;
			toTell = watchers();
			this.watchers.clear();
		}
		toTell.forEach(Watcher::lost);
		this.context.log()
			.warn("were lost: " + reason, () -> LOG.log(Level.WARNING,
					declared.message() + LogText.traces(toTell.stream().map(Watcher::traceId))));
		this.afterLoss.run();
	}

}
