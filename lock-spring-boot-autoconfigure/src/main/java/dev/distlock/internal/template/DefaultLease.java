package dev.distlock.internal.template;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.OnLost;
import dev.distlock.internal.options.Option;
import dev.distlock.internal.support.Printable;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/** One entry into each of a plan's holds. */
final class DefaultLease implements Lease {

	private static final System.Logger LOG = System.getLogger(DefaultLease.class.getName());

	final LockPlan plan;

	final List<Hold> holds;

	private final Acquirer acquirer;

	private final @Nullable Tenure tenure;

	/** Written under this object's monitor, which also guards the watchers. */
	private volatile boolean closed;

	private List<Runnable> watchers = List.of();

	private volatile @Nullable Hold lostAtRelease;

	private volatile boolean onlyLogLoss;

	DefaultLease(LockPlan plan, List<Hold> holds, Acquirer acquirer, @Nullable Tenure tenure) {
		this.tenure = tenure;
		this.plan = plan;
		this.holds = holds;
		this.onlyLogLoss = plan.options().get(Option.ON_LOST) == OnLost.LOG;
		this.acquirer = acquirer;
	}

	@Override
	public List<String> keys() {
		return this.plan.keys();
	}

	@Override
	public boolean isHeld() {
		return lostHold() == null && !this.closed;
	}

	@Override
	public void ensureHeld() {
		if (!isHeld()) {
			throw loss();
		}
	}

	/** Says why it is not held. */
	LockLostException loss() {
		Hold lost = lostHold();
		return (lost != null) ? lost(lost)
				: new LockLostException("Lock " + Printable.of(keys()) + " has been released", keys());
	}

	/** As {@link #ensureHeld()}, but a lease that was closed on purpose passes. */
	void ensureNotLost() {
		if (!this.closed && lostHold() != null) {
			throw loss();
		}
	}

	/** Throws what a release would throw now, as far as is known without one. */
	void reportLoss() {
		if (!this.onlyLogLoss) {
			ensureNotLost();
		}
	}

	/** From now on, the release does not throw. The engine logs every loss. */
	void onlyLogLoss() {
		this.onlyLogLoss = true;
	}

	/** Returns null unless this lease is open and has the key. */
	@Nullable Hold holdOn(String key) {
		int index = Collections.binarySearch(keys(), key);
		return (index >= 0 && !this.closed) ? this.holds.get(index) : null;
	}

	private @Nullable Hold lostHold() {
		for (Hold hold : this.holds) {
			if (!hold.isHeld() && !this.closed) {
				return hold;
			}
		}
		return this.lostAtRelease;
	}

	@Override
	public long fencingToken() {
		List<String> fenced = keys().stream().filter((key) -> this.plan.optionsOf(key).get(Option.FENCED)).toList();
		if (this.holds.size() > 1 && fenced.size() != 1) {
			throw new IllegalStateException("Each of a lease's keys has its own token. Call fencingToken(key)");
		}
		return fencingToken((fenced.isEmpty() ? keys() : fenced).get(0));
	}

	@Override
	public long fencingToken(String key) {
		int index = keys().indexOf(key);
		if (index < 0) {
			throw new IllegalArgumentException(
					Printable.of(key) + " is not among the lease's keys: " + Printable.of(keys()));
		}
		long token = this.holds.get(index).fencingToken();
		if (token == 0) {
			throw new IllegalStateException("Lock " + Printable.of(key)
					+ " has no fencing token. Ask for one with fenced = true or LockRequest.get(Option.FENCED)");
		}
		return token;
	}

	@Override
	public void onLost(Runnable listener) {
		Objects.requireNonNull(listener, "listener");
		Runnable guarded = () -> {
			try {
				listener.run();
			}
			catch (Throwable ex) {
				LOG.log(Level.WARNING, "A listener for the loss of lock " + Printable.of(keys()) + " failed", ex);
			}
		};
		if (!watch(() -> this.acquirer.callbacks.listeners.execute(guarded))) {
			guarded.run();
		}
	}

	/**
	 * Runs the reaction, which must not block, once at the moment of loss.
	 * @return false if that moment has passed, and the caller must react itself
	 */
	boolean watch(Runnable reaction) {
		AtomicBoolean told = new AtomicBoolean();
		Runnable once = () -> {
			if (told.compareAndSet(false, true)) {
				reaction.run();
			}
		};
		if (lostHold() != null) {
			return false;
		}
		boolean watching = true;
		synchronized (this) {
			if (!this.closed) {
				this.watchers = this.watchers.isEmpty() ? new ArrayList<>(1) : this.watchers;
				this.watchers.add(once);
				for (Hold hold : this.holds) {
					watching &= hold.watch(once);
				}
			}
		}
		return watching || !told.compareAndSet(false, true);
	}

	/** Names the thread that must get on before this can be released, or none. */
	void workOn(@Nullable Thread thread) {
		if (this.tenure != null) {
			this.tenure.worker = thread;
		}
	}

	boolean isClosed() {
		return this.closed;
	}

	@Override
	public void close() {
		// A client gives up on the reply at once if the flag is set.
		boolean interrupted = Thread.interrupted();
		try {
			LockLostException loss = Waits.join(release(true));
			if (loss != null) {
				throw loss;
			}
		}
		finally {
			if (interrupted) {
				Thread.currentThread().interrupt();
			}
		}
	}

	@Override
	public CompletableFuture<Void> closeAsync() {
		return release(false).thenAcceptAsync((loss) -> {
			if (loss != null) {
				throw loss;
			}
		}, this.acquirer.callbacks.forCaller().results());
	}

	/** Releases a lease that its caller never saw. */
	void giveBack() {
		this.holds.forEach(Hold::giveBack);
	}

	/** Yields the loss that the caller should be told of, if any. It never fails. */
	CompletableFuture<@Nullable LockLostException> release(boolean blocking) {
		List<Runnable> toRemove;
		synchronized (this) {
			if (this.closed) {
				return CompletableFuture.completedFuture(null);
			}
			this.closed = true;
			toRemove = this.watchers;
		}
		if (this.tenure != null) {
			this.tenure.released();
		}
		CompletableFuture<?>[] releases = new CompletableFuture<?>[this.holds.size()];
		for (int i = 0; i < releases.length; i++) {
			Hold hold = this.holds.get(i);
			releases[i] = hold.release(blocking && releases.length == 1).thenAccept((intact) -> {
				toRemove.forEach(hold::unwatch);
				if (!intact) {
					this.lostAtRelease = hold;
				}
			});
		}
		return CompletableFuture.allOf(releases).thenApply((done) -> lossToReport());
	}

	private @Nullable LockLostException lossToReport() {
		Hold lost = this.lostAtRelease;
		return (lost != null && !this.onlyLogLoss) ? lost(lost) : null;
	}

	/** Returns the work's failure, which wins over a loss. */
	static Throwable suppress(@Nullable LockLostException loss, Throwable failure) {
		if (loss != null) {
			failure.addSuppressed(loss);
		}
		return failure;
	}

	static LockLostException lost(Hold hold) {
		return new LockLostException("Lock " + Printable.of(hold.key()) + " was lost: " + hold.lossReason(),
				List.of(hold.key()));
	}

}
