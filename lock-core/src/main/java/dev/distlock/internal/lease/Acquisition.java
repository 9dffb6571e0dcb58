package dev.distlock.internal.lease;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;

import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.engine.Caller;
import dev.distlock.internal.engine.Ending.Released;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.HoldRequest;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Takes a plan's keys in order, all or nothing, under one wait time. It re-enters the
 * keys that the caller has, waits for the others, fetches fencing tokens, secures minimum
 * holds, and yields the lease.
 * <p>
 * The steps run one after another, each on the thread that ended the one before. Only a
 * cancellation comes from outside.
 */
public final class Acquisition extends CompletableFuture<DefaultLease> {

	private static final System.Logger LOG = System.getLogger(Acquisition.class.getName());

	private final LockEngine engine;

	private final LockPlan plan;

	private final List<LockObserver> observers;

	private final Callbacks callbacks;

	private final long since;

	private final TakenKeys taken;

	/** What the acquisition is waiting for, which a cancellation ends. */
	private volatile @Nullable Future<?> step;

	/** Null while nothing but re-entry has been needed. */
	private @Nullable ObservedCaller caller;

	Acquisition(LockEngine engine, LockPlan plan, List<LockObserver> observers, Callbacks callbacks) {
		this.engine = engine;
		this.plan = plan;
		this.observers = observers;
		this.callbacks = callbacks;
		this.since = engine.timer().now();
		this.taken = new TakenKeys(plan);
	}

	void start(HeldLocks held) {
		then(held.awaitPredecessors(this.plan, this.engine.timer()), (ready) -> {
			this.taken.reenter(held::find);
			takeFrom(0, false);
		}, this::rollBack);
	}

	/** For a caller that will block, and that heeds an interrupt. */
	void startOnThisThread(HeldLocks held) {
		orRollBack(() -> {
			this.taken.reenter(held::find);
			if (this.taken.nextMissing(0) >= 0 && Thread.currentThread().isInterrupted()) {
				throw interrupted(null);
			}
			takeFrom(0, Waits.mayBlockInClient());
		});
	}

	private void takeFrom(int from, boolean mayBlock) {
		int position = this.taken.nextMissing(from);
		if (position < 0) {
			fence();
			return;
		}
		LockOptions options = this.plan.optionsOf(this.plan.keys().get(position));
		HoldId marker = options.resumes();
		if (marker != null) {
			resume(marker);
			return;
		}
		if (this.caller == null) {
			this.caller = new ObservedCaller(this.plan, this.taken, this.engine.timer());
			this.caller.observe(this, this.observers);
		}
		if (position > 0 && timeLeft(options()).plus(this.engine.settings().commandTimeout()).isNegative()) {
			throw new LockUnavailableException("Lock " + LogText.of(this.plan.keys()) + " is unavailable. "
					+ this.engine.capabilities().name() + " granted only " + position
					+ " of its keys in time. Allow a round trip for each in the wait time", this.plan.keys());
		}
		Duration left = timeLeft(options);
		HoldRequest request = new HoldRequest(this.taken.keysToAskFor(position), options.policy(),
				left.isNegative() ? Duration.ZERO : left, options.fenced(), mayBlock, this.caller);
		then(this.engine.acquireAll(request), (won) -> {
			this.taken.add(position, won);
			takeFrom(position, false);
		}, (failure) -> refused(failure, request.caller()));
	}

	/**
	 * It is observed only once the marker has matched: a forged name must reach no meter.
	 */
	private void resume(HoldId marker) {
		this.caller = new ObservedCaller(this.plan, this.taken, this.engine.timer());
		this.taken.add(0,
				List.of(this.engine.resume(this.plan.keys().get(0), marker, options().policy(), this.caller)));
		this.caller.observe(this, this.observers);
		fence();
	}

	/**
	 * A method may run without its lock only in an outage. One failure does not tell an
	 * outage from a slow answer, so the engine's probes decide.
	 */
	private void refused(Throwable failure, Caller asker) {
		boolean mayProceed = options().onUnavailable() == OnUnavailable.PROCEED
				&& failure instanceof LockUnavailableException && this.taken.all().isEmpty() && !asker.knowsOfAHolder();
		if (!mayProceed) {
			rollBack(failure);
			return;
		}
		then(this.engine.isCutOffFrom(this.plan.keys(), options().policy().mode()), (cutOff) -> {
			if (cutOff && !isDone()) {
				this.engine.log()
					.warn("were left out, and their methods ran unprotected",
							() -> LOG.log(Level.WARNING, "Running without lock " + LogText.of(this.plan.keys())
									+ ", since on-unavailable is proceed. " + failure.getMessage()));
			}
			rollBack(cutOff ? new Proceed() : failure);
		}, this::rollBack);
	}

	private void fence() {
		List<Hold> holds = this.taken.all();
		prepare(holds, (hold) -> this.plan.optionsOf(hold.key()).fenced(), Hold::fence, this::secureMinimum);
	}

	/** This comes last, since an earlier step may fail and the work then never starts. */
	private void secureMinimum(List<Hold> holds) {
		prepare(holds, (hold) -> hold.expiresBeforeMinimum() && !this.plan.optionsOf(hold.key()).minHoldOnlyOnSuccess(),
				Hold::secureMinimum, this::finish);
	}

	private void prepare(List<Hold> holds, Predicate<Hold> needed,
			BiFunction<Hold, Duration, CompletableFuture<?>> command, Consumer<List<Hold>> next) {
		List<CompletableFuture<?>> sent = new ArrayList<>(0);
		for (Hold hold : holds) {
			if (needed.test(hold)) {
				sent.add(command.apply(hold, timeLeft(options())));
			}
		}
		if (sent.isEmpty()) {
			next.accept(holds);
		}
		else {
			then(CompletableFuture.allOf(sent.toArray(CompletableFuture[]::new)), (done) -> next.accept(holds),
					this::rollBack);
		}
	}

	private void finish(List<Hold> holds) {
		// An early key can be lost during the wait for a later one.
		holds.forEach(TakenKeys::ensureHeld);
		DefaultLease lease = new DefaultLease(this.plan, List.copyOf(holds), this.callbacks, this.caller);
		if (this.caller != null && !isDone()) {
			this.caller.ended(Outcome.ACQUIRED);
		}
		if (!complete(lease)) {
			lease.end(Released.UNUSED);
		}
	}

	private void rollBack(Throwable failure) {
		Hold.giveBack(this.taken.all());
		if (this.caller != null) {
			this.caller.failed(failure);
		}
		completeExceptionally(failure);
	}

	private <T> void then(CompletableFuture<T> next, Consumer<T> onSuccess, Consumer<Throwable> onFailure) {
		this.step = next;
		if (isCancelled()) {
			next.cancel(false);
		}
		next.whenComplete((result, failure) -> {
			if (failure != null) {
				onFailure.accept(Waits.unwrap(failure));
			}
			else {
				orRollBack(() -> onSuccess.accept(result));
			}
		});
	}

	private void orRollBack(Runnable step) {
		try {
			step.run();
		}
		catch (RuntimeException | Error ex) {
			rollBack(ex);
		}
	}

	LockOptions options() {
		return this.plan.options();
	}

	/**
	 * Every wait time counts from the start of the call. The plan's own is the longest.
	 */
	Duration timeLeft(LockOptions options) {
		return options.waitTime().minusNanos(this.engine.timer().now() - this.since);
	}

	/** Says which holds the caller keeps while it waits, and so may deadlock with. */
	void waitInside(HeldLocks held) {
		if (this.caller != null) {
			this.caller.waitInside(held.holds());
		}
	}

	/** Passes the outcome to an asynchronous caller, unless it has gone by then. */
	public void deliver(HeldLocks held, Callbacks.Lane lane, BooleanSupplier gone, Consumer<Throwable> refused,
			Consumer<DefaultLease> granted) {
		waitInside(held);
		whenComplete((lease, failure) -> {
			Executor executor = (failure == null || failure instanceof Proceed) ? lane.work() : lane.refusals();
			executor.execute(() -> {
				if (gone.getAsBoolean()) {
					abandon();
				}
				else if (failure != null) {
					refused.accept((failure instanceof LockBusyException busy) ? held.mentionIn(busy) : failure);
				}
				else {
					granted.accept(lease);
				}
			});
		});
	}

	LockInterruptedException interrupted(@Nullable InterruptedException cause) {
		return new LockInterruptedException("Interrupted while waiting for lock " + LogText.of(this.plan.keys()),
				this.plan.keys(), cause);
	}

	/** Cancels, and gives back the lease if it has just been granted. */
	void abandon() {
		cancel(false);
		thenAccept((lease) -> lease.end(Released.UNUSED));
	}

	@Override
	public boolean cancel(boolean mayInterruptIfRunning) {
		boolean cancelled = super.cancel(mayInterruptIfRunning);
		Future<?> current = this.step;
		if (cancelled && current != null) {
			current.cancel(false);
		}
		return cancelled;
	}

}
