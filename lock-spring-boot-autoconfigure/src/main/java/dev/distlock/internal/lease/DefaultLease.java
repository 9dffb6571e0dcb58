package dev.distlock.internal.lease;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.OnLost;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Loss;
import dev.distlock.internal.engine.Watcher;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.store.Burst;
import dev.distlock.internal.store.CallerThread;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.support.Durations;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * What a user is given: one entry into the hold on each of a plan's keys. The entries are
 * released once the user is done with the lease and no transaction keeps it.
 */
public final class DefaultLease implements Lease {

	private static final System.Logger LOG = System.getLogger(DefaultLease.class.getName());

	private final LockPlan plan;

	private final List<Hold> holds;

	private final Callbacks callbacks;

	/** Null if every key was re-entered. */
	private final @Nullable ObservedCaller caller;

	private final LeaseState state = new LeaseState();

	/** Guarded by this object's monitor. */
	private List<Watcher> watchers = List.of();

	/** What the release found. By then a key may be another caller's, and so its loss. */
	private volatile @Nullable Loss lossAtRelease;

	private volatile boolean throwsLoss;

	/** It has been given to work, which ends it. */
	private volatile boolean scoped;

	private volatile boolean failed;

	/** Its work can go on elsewhere, and so outside its thread's transaction. */
	private volatile boolean async;

	DefaultLease(LockPlan plan, List<Hold> holds, Callbacks callbacks, @Nullable ObservedCaller caller) {
		this.plan = plan;
		this.holds = holds;
		this.callbacks = callbacks;
		this.caller = caller;
		this.throwsLoss = plan.options().onLost() != OnLost.LOG;
	}

	public LockOptions options() {
		return this.plan.options();
	}

	/** Returns the hold on each key, in their order; none once it is released. */
	public List<Hold> holds() {
		return this.state.isReleased() ? List.of() : this.holds;
	}

	/** Returns the hold on each key that asks for the commit guard, in their order. */
	public List<Hold> holdsToGuard() {
		return this.holds.stream().filter((hold) -> this.plan.optionsOf(hold.key()).guardCommit()).toList();
	}

	/** Returns the holds that a commit asks the store about: those with no guard. */
	public List<Hold> holdsToConfirm() {
		return holds().stream().filter((hold) -> !this.plan.optionsOf(hold.key()).guardCommit()).toList();
	}

	public boolean onlyReenters() {
		return this.caller == null;
	}

	@Override
	public List<String> keys() {
		return this.plan.keys();
	}

	@Override
	public boolean isHeld() {
		return loss() == null && !this.state.isClosed();
	}

	@Override
	public void ensureHeld() {
		if (!isHeld()) {
			throw whyNotHeld();
		}
	}

	/** Says why it is not held. */
	public LockLostException whyNotHeld() {
		Loss loss = loss();
		return (loss != null) ? loss.toException()
				: new LockLostException("Lock " + LogText.of(keys()) + " has been released", keys());
	}

	/** As {@link #ensureHeld()}, but a lease that was given up on purpose passes. */
	public void ensureNotLost() {
		if (!this.state.isReleased() && loss() != null) {
			throw whyNotHeld();
		}
	}

	/** Throws what a release would throw now, as far as is known without one. */
	void reportLoss() {
		if (this.throwsLoss) {
			ensureNotLost();
		}
	}

	/** From now on, the release does not throw. The engine logs every loss. */
	public void onlyLogLoss() {
		this.throwsLoss = false;
	}

	/** Returns null unless this lease still has the key. */
	public @Nullable Hold holdOn(String key) {
		int index = Collections.binarySearch(keys(), key);
		return (index >= 0 && !this.state.isReleased()) ? this.holds.get(index) : null;
	}

	private @Nullable Loss loss() {
		for (Hold hold : this.holds) {
			Loss loss = this.state.isReleased() ? null : hold.loss();
			if (loss != null && !this.state.isReleased()) {
				return loss;
			}
		}
		return this.lossAtRelease;
	}

	@Override
	public long fencingToken() {
		List<String> fenced = keys().stream().filter((key) -> this.plan.optionsOf(key).fenced()).toList();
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
					LogText.of(key) + " is not among the lease's keys: " + LogText.of(keys()));
		}
		long token = this.holds.get(index).fencingToken();
		if (token == 0) {
			throw new IllegalStateException("Lock " + LogText.of(key)
					+ " has no fencing token. Ask for one with fenced = true or LockRequest.fenced()");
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
				LOG.log(Level.WARNING, "A listener for the loss of lock " + LogText.of(keys()) + " failed", ex);
			}
		};
		if (!watch(() -> this.callbacks.listeners().execute(guarded))) {
			guarded.run();
		}
	}

	/**
	 * Tells the watcher once, at the moment when the first key is lost.
	 * @return false if that moment has passed, and the caller must react itself
	 */
	public boolean watch(Watcher watcher) {
		AtomicBoolean told = new AtomicBoolean();
		Watcher once = () -> {
			if (told.compareAndSet(false, true)) {
				watcher.lost();
			}
		};
		if (loss() != null) {
			return false;
		}
		boolean watching = true;
		synchronized (this) {
			if (!this.state.isReleased()) {
				this.watchers = this.watchers.isEmpty() ? new ArrayList<>(1) : this.watchers;
				this.watchers.add(once);
				for (Hold hold : this.holds) {
					watching &= hold.watch(once);
				}
			}
		}
		return watching || !told.compareAndSet(false, true);
	}

	void markScoped() {
		this.scoped = true;
	}

	void markAsync() {
		this.async = true;
	}

	boolean isAsync() {
		return this.async;
	}

	/** Whether the plan asks for the key by the same annotation as this lease did. */
	boolean hasSameOrigin(LockPlan other, String key) {
		return this.plan.optionsOf(key) == other.optionsOf(key);
	}

	/** Notes that the work has failed, which can cancel the minimum hold. */
	public void markFailed() {
		this.failed = true;
	}

	public boolean hasFailed() {
		return this.failed;
	}

	Mode modeAskedFor(String key) {
		return this.plan.optionsOf(key).policy().mode();
	}

	/** Names the thread that must get on before this can be released, or none. */
	public void workOn(@Nullable Thread thread) {
		if (this.caller != null) {
			this.caller.workOn(thread);
		}
	}

	/** Puts the release off until {@link #letGo}. False if it is too late. */
	public boolean keep() {
		return this.state.addKeeper();
	}

	/** Ends the use of a kept lease, which goes on counting as held. */
	void endWork() {
		this.state.endWork();
	}

	/** Undoes one {@link #keep()}. It never fails. */
	public CompletableFuture<?> letGo() {
		this.state.removeKeeper();
		return releaseIfUnused();
	}

	/**
	 * Returns the hold on a key for the transaction that keeps this lease to take again.
	 * @throws LockBusyException if the lease still keeps its own transaction out
	 */
	public @Nullable Hold holdToTakeAgain(String key) {
		if (this.state.isInUse()) {
			throw new LockBusyException("Lock " + LogText.of(key)
					+ " is still held by an open lease or a pending future of this transaction, which asked again",
					List.of(key));
		}
		if (!this.plan.optionsOf(key).policy().minHold().isZero() && hasEarnedMinimum(key)) {
			throw new LockBusyException(
					"Lock " + LogText.of(key)
							+ " is busy for its minimum hold, even for the transaction that took it and asked again",
					List.of(key));
		}
		return holdOn(key);
	}

	private boolean hasEarnedMinimum(String key) {
		return !(this.failed && this.plan.optionsOf(key).minHoldOnlyOnSuccess());
	}

	@Override
	public void close() {
		// A client gives up on the reply at once if the flag is set.
		boolean interrupted = Thread.interrupted();
		try {
			LockLostException loss = Waits.join(onThisThread(this::release));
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
		return release().thenAcceptAsync((loss) -> {
			if (loss != null) {
				throw loss;
			}
		}, this.callbacks.forCaller().results());
	}

	/**
	 * Closes it, and makes each key shared that its thread goes on holding only so.
	 * @param remaining gives the mode of each of the thread's other entries into a hold
	 */
	public void closeAndShare(Function<Hold, List<Mode>> remaining) {
		close();
		for (Hold hold : this.holds) {
			List<Mode> modes = remaining.apply(hold);
			hold.shareAs(modes);
			Loss loss = modes.isEmpty() ? null : hold.loss();
			if (loss != null && this.throwsLoss) {
				throw loss.toException();
			}
		}
	}

	@Override
	public String handOver(Duration time) {
		Durations.checked("The time of a hand-over", Objects.requireNonNull(time, "time"), LockOptions.SHORTEST_LEASE);
		Hold hold = this.holds.get(0);
		Assert.state(!this.scoped && this.holds.size() == 1 && hold.mode().isExclusive(),
				"Only an exclusive lease on one key, from acquire or resume, can be handed over");
		Assert.state(!onlyReenters(),
				"This transaction has taken the lock before, and keeps it. Hand it over after the commit");
		hold.checkHandOver();
		String text = HandOverText.of(this.plan);
		Assert.state(this.state.close() && markReleased(true) != null,
				"The lease has been closed or handed over already");
		this.lossAtRelease = hold.handOver(HandOverText.markerOf(text), time);
		if (this.lossAtRelease != null) {
			throw whyNotHeld();
		}
		return text;
	}

	/** Returns its watchers, or null if it is still needed or was released already. */
	private @Nullable List<Watcher> markReleased(boolean evenIfKept) {
		if (!this.state.release(evenIfKept)) {
			return null;
		}
		if (this.caller != null) {
			this.caller.released();
		}
		synchronized (this) {
			return this.watchers;
		}
	}

	/** Releases a lease that its caller never saw. */
	public void giveBack() {
		this.state.close();
		if (markReleased(true) != null) {
			Hold.giveBack(this.holds);
		}
	}

	/**
	 * Closes it. Yields the loss that the caller should be told of, if any. It never
	 * fails.
	 */
	public CompletableFuture<@Nullable LockLostException> release() {
		return this.state.close() ? releaseIfUnused().thenApply((done) -> lossToReport())
				: CompletableFuture.completedFuture(null);
	}

	private CompletableFuture<?> releaseIfUnused() {
		List<Watcher> toRemove = markReleased(false);
		if (toRemove == null) {
			return CompletableFuture.completedFuture(true);
		}
		CompletableFuture<?>[] releases = new CompletableFuture<?>[this.holds.size()];
		if (releases.length == 1) {
			releases[0] = release(this.holds.get(0), toRemove);
		}
		else {
			Burst.of(() -> Arrays.setAll(releases, (i) -> release(this.holds.get(i), toRemove)));
		}
		return CompletableFuture.allOf(releases);
	}

	private CompletableFuture<?> release(Hold hold, List<Watcher> toRemove) {
		return hold.release(hasEarnedMinimum(hold.key())).thenAccept((loss) -> {
			toRemove.forEach(hold::unwatch);
			if (loss != null) {
				this.lossAtRelease = loss;
			}
		});
	}

	/**
	 * Runs a step that may release this lease, for a caller that will wait for it.
	 * Several keys go out together, and nobody waits for the release of a lost one.
	 */
	public <T> T onThisThread(Supplier<T> step) {
		boolean lend = this.holds.size() == 1 && loss() == null && !Thread.currentThread().isInterrupted();
		return lend ? CallerThread.lendToRelease(this.holds.get(0).token(), step) : step.get();
	}

	private @Nullable LockLostException lossToReport() {
		Loss loss = loss();
		return (loss != null && this.throwsLoss) ? loss.toException() : null;
	}

	/** Returns the work's failure, which wins over a loss. */
	public static Throwable suppress(@Nullable LockLostException loss, Throwable failure) {
		if (loss != null) {
			failure.addSuppressed(loss);
		}
		return failure;
	}

}
