package dev.distlock.internal.lease;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.OnLost;
import dev.distlock.internal.engine.Ending;
import dev.distlock.internal.engine.Ending.Released;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Loss;
import dev.distlock.internal.engine.Watcher;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Durations;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * What a user is given: one entry into the hold on each of a plan's keys. Its user ends
 * it once, with an {@link Ending}. The keys are released then, or when the last
 * transaction that keeps it lets go.
 */
public final class DefaultLease implements Lease {

	private final LeaseKeys keys;

	private final Callbacks callbacks;

	/** Null if every key was re-entered. */
	private final @Nullable ObservedCaller caller;

	private final LeaseState state = new LeaseState();

	private final LossWatchers watchers = new LossWatchers();

	/** What the release found. By then a key may be another caller's, and so its loss. */
	private volatile @Nullable Loss lossAtRelease;

	private volatile boolean throwsLoss;

	/** It has been given to work, which ends it. */
	private volatile boolean scoped;

	DefaultLease(LockPlan plan, List<Hold> holds, Callbacks callbacks, @Nullable ObservedCaller caller) {
		this.keys = new LeaseKeys(plan, holds);
		this.callbacks = callbacks;
		this.caller = caller;
		this.throwsLoss = plan.options().onLost() != OnLost.LOG;
	}

	@Override
	public List<String> keys() {
		return this.keys.plan().keys();
	}

	public LockOptions options() {
		return this.keys.plan().options();
	}

	public LockOptions optionsOf(String key) {
		return this.keys.plan().optionsOf(key);
	}

	/** Returns the hold on each key, in their order; none once it is released. */
	public List<Hold> holds() {
		return this.state.isReleased() ? List.of() : this.keys.holds();
	}

	List<Hold> holdsEvenIfReleased() {
		return this.keys.holds();
	}

	/** Returns null unless this lease still has the key. */
	public @Nullable Hold holdOn(String key) {
		return this.state.isReleased() ? null : this.keys.holdOn(key);
	}

	/** Returns the holds on those keys that ask for the commit guard, in their order. */
	public List<Hold> holdsToGuard() {
		return holds().stream().filter((hold) -> optionsOf(hold.key()).guardCommit()).toList();
	}

	public boolean onlyReenters() {
		return this.caller == null;
	}

	@Override
	public long fencingToken() {
		return this.keys.onlyFencingToken();
	}

	@Override
	public long fencingToken(String key) {
		return this.keys.fencingToken(key);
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

	/** As {@link #ensureHeld()}, but a lease that was given up on purpose passes. */
	public void ensureNotLost() {
		if (!this.state.isReleased() && loss() != null) {
			throw whyNotHeld();
		}
	}

	public LockLostException whyNotHeld() {
		Loss loss = loss();
		return (loss != null) ? loss.toException()
				: new LockLostException("Lock " + LogText.of(keys()) + " has been released", keys());
	}

	public @Nullable Loss loss() {
		for (Hold hold : holds()) {
			Loss loss = hold.loss();
			// If the key has been released meanwhile, that loss is its next holder's.
			if (loss != null && !this.state.isReleased()) {
				return loss;
			}
		}
		return this.lossAtRelease;
	}

	boolean throwsLoss() {
		return this.throwsLoss;
	}

	/** From now on, its end does not report a loss. The engine logs every loss. */
	public void onlyLogLoss() {
		this.throwsLoss = false;
	}

	@Override
	public void onLost(Runnable listener) {
		Runnable harmless = LossWatchers.harmless(Objects.requireNonNull(listener, "listener"), keys());
		if (!watch(() -> this.callbacks.listeners().execute(harmless))) {
			harmless.run();
		}
	}

	/**
	 * Tells the watcher once, at the moment when the first key is lost.
	 * @return false if that moment has passed, and the caller must react itself
	 */
	public boolean watch(Watcher watcher) {
		return loss() == null && this.watchers.add(holds(), watcher);
	}

	void markScoped() {
		this.scoped = true;
	}

	/** Names the thread that must get on before this can be released, or none. */
	public void workOn(@Nullable Thread thread) {
		if (this.caller != null) {
			this.caller.workOn(thread);
		}
	}

	/** Returns who still needs the lease, and whether its work has failed. */
	public LeaseState state() {
		return this.state;
	}

	/**
	 * Returns the hold on a key for the transaction that keeps this lease to take again.
	 * @throws LockBusyException if the lease still keeps its own transaction out
	 */
	public @Nullable Hold holdToTakeAgain(String key) {
		this.keys.checkTakingAgain(key, this.state);
		return holdOn(key);
	}

	@Override
	public void close() {
		// A client gives up on the reply at once if the flag is set.
		boolean interrupted = Thread.interrupted();
		try {
			LockLostException loss = Waits.join(end(Released.COMPLETED, true));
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
		return end(Released.COMPLETED).thenAcceptAsync((loss) -> {
			if (loss != null) {
				throw loss;
			}
		}, this.callbacks.forCaller().results());
	}

	@Override
	public String handOver(Duration time) {
		Durations.checked("The time of a hand-over", Objects.requireNonNull(time, "time"), LockOptions.SHORTEST_LEASE);
		this.keys.checkHandOver(this.scoped, onlyReenters());
		String text = HandOverText.of(this.keys.plan());
		Ending handedOver = new Ending.HandedOver(HandOverText.markerOf(text), time);
		Waits.result(end(handedOver));
		if (!handedOver.equals(this.state.ending())) {
			throw new IllegalStateException("The lease has been closed or handed over already");
		}
		if (this.lossAtRelease != null) {
			throw whyNotHeld();
		}
		return text;
	}

	/**
	 * Ends the user's part in the lease. Only the first ending counts.
	 * @return the loss that the user should be told of, if any; only a hand-over can fail
	 */
	public CompletableFuture<@Nullable LockLostException> end(Ending how) {
		return end(how, false);
	}

	private CompletableFuture<@Nullable LockLostException> end(Ending how, boolean willWait) {
		if (!this.state.close(how)) {
			return CompletableFuture.completedFuture(null);
		}
		return releaseIfUnneeded(willWait).thenApply((done) -> {
			Loss loss = loss();
			return (loss != null && this.throwsLoss) ? loss.toException() : null;
		});
	}

	/**
	 * Ends the part of a transaction that keeps the lease. It never fails.
	 * @param willWait whether this thread will wait for the result, and do nothing before
	 */
	public CompletableFuture<?> letGo(boolean willWait) {
		this.state.removeKeeper();
		return releaseIfUnneeded(willWait);
	}

	private CompletableFuture<?> releaseIfUnneeded(boolean willWait) {
		// Nobody waits for the release of a lost key.
		boolean mayBlock = willWait && loss() == null && Waits.mayBlockInClient();
		if (!this.state.beginRelease()) {
			return CompletableFuture.completedFuture(true);
		}
		if (this.caller != null) {
			this.caller.released();
		}
		List<Watcher> toRemove = this.watchers.close();
		List<Hold> holds = this.keys.holds();
		List<CompletableFuture<@Nullable Loss>> losses = Hold.endAll(holds,
				(hold) -> this.keys.endingOf(hold.key(), this.state.ending()), mayBlock);
		CompletableFuture<?>[] noted = new CompletableFuture<?>[holds.size()];
		Arrays.setAll(noted, (i) -> losses.get(i).thenAccept((loss) -> {
			toRemove.forEach(holds.get(i)::unwatch);
			if (loss != null) {
				this.lossAtRelease = loss;
			}
		}));
		return CompletableFuture.allOf(noted);
	}

}
