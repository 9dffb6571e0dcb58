package dev.distlock.internal.lease;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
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
import dev.distlock.internal.engine.Extras;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.HoldPolicy;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.engine.Loss;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.store.CallerThread;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Takes a plan's keys in order, all or nothing, under one wait time. Its steps run one
 * after another, on whichever thread ended the last; only a cancellation comes from
 * outside.
 */
public final class Acquisition extends CompletableFuture<DefaultLease> {

	private static final System.Logger LOG = System.getLogger(Acquisition.class.getName());

	/** The store serves nobody else while it takes them. */
	private static final int MOST_TOGETHER = 250;

	private final LockEngine engine;

	private final LockPlan plan;

	private final List<LockObserver> observers;

	private final Callbacks callbacks;

	private final long since;

	/** By the position of their key in the plan. */
	private final @Nullable Hold[] holds;

	private volatile @Nullable Future<?> step;

	/** Null while nothing but re-entry has been needed. */
	private @Nullable ObservedCaller caller;

	Acquisition(LockEngine engine, LockPlan plan, List<LockObserver> observers, Callbacks callbacks) {
		this.engine = engine;
		this.plan = plan;
		this.observers = observers;
		this.callbacks = callbacks;
		this.since = engine.timer().now();
		this.holds = new Hold[plan.keys().size()];
	}

	void start(HeldLocks enclosing) {
		then(turnAfter(enclosing.predecessors()), (ready) -> {
			reenter(enclosing);
			takeFrom(0);
		}, this::rollBack);
	}

	/** Fails as busy if a predecessor outlasts the wait time of its key. */
	private CompletableFuture<?> turnAfter(Map<String, CompletableFuture<?>> predecessors) {
		CompletableFuture<?> turn = CompletableFuture.allOf(predecessors.values().toArray(CompletableFuture[]::new));
		predecessors.forEach((key, predecessor) -> {
			Duration waitTime = this.plan.optionsOf(key).waitTime();
			Future<?> limit = this.engine.timer().schedule(waitTime.toNanos(), () -> {
				if (!predecessor.isDone()) {
					turn.completeExceptionally(new LockBusyException(
							"Lock " + LogText.of(key) + " is held by another call in the same transaction",
							List.of(key), null, waitTime));
				}
			});
			turn.handle((result, failure) -> limit.cancel(false));
		});
		return turn;
	}

	/** For a caller that will block, and that heeds an interrupt. */
	void startOnThisThread(HeldLocks enclosing) {
		orRollBack(() -> {
			reenter(enclosing);
			int first = missingFrom(0);
			if (first == this.holds.length) {
				fence();
			}
			else if (Thread.currentThread().isInterrupted()) {
				throw interrupted(null);
			}
			else {
				CallerThread.lendToTake(this.plan.keys().get(first), () -> takeFrom(first));
			}
		});
	}

	/** Says which holds the caller keeps while it waits, and so may deadlock with. */
	void waitInside(List<Hold> enclosing) {
		if (this.caller != null) {
			this.caller.waitInside(enclosing);
		}
	}

	/** Adds the caller's holds to a busy lock's message, since they may be the cause. */
	static Throwable naming(HeldLocks enclosing, Throwable failure) {
		if (failure instanceof LockBusyException busy) {
			List<String> held = enclosing.holds().stream().map(Hold::key).distinct().toList();
			if (!held.isEmpty()) {
				return new LockBusyException(busy.getMessage() + " while holding " + LogText.of(held), busy.keys(),
						busy.holder().orElse(null), busy.waited());
			}
		}
		return failure;
	}

	LockOptions options() {
		return this.plan.options();
	}

	/**
	 * Hands the outcome to an asynchronous caller, unless it has gone by then.
	 */
	public void deliver(HeldLocks enclosing, Callbacks.Lane lane, BooleanSupplier gone, Consumer<Throwable> refused,
			Consumer<DefaultLease> granted) {
		waitInside(enclosing.holds());
		whenComplete(
				(lease, failure) -> ((failure == null || failure instanceof Proceed) ? lane.work() : lane.refusals())
					.execute(() -> {
						if (gone.getAsBoolean()) {
							abandon();
						}
						else if (failure != null) {
							refused.accept(naming(enclosing, failure));
						}
						else {
							granted.accept(lease);
						}
					}));
	}

	LockInterruptedException interrupted(@Nullable InterruptedException cause) {
		return new LockInterruptedException("Interrupted while waiting for lock " + LogText.of(this.plan.keys()),
				this.plan.keys(), cause);
	}

	/** Cancels, and gives back the lease if it has just been granted. */
	void abandon() {
		cancel(false);
		thenAccept(DefaultLease::giveBack);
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

	private void reenter(HeldLocks enclosing) {
		for (int i = 0; i < this.holds.length; i++) {
			Hold hold = enclosing.find(this.plan.keys().get(i));
			if (hold != null && hold.reenter()) {
				this.holds[i] = hold;
				ensureHeld(hold);
				if (!hold.mode().covers(this.plan.optionsOf(hold.key()).policy().mode())) {
					throw SelfDeadlockException.ofUpgrade(hold.key());
				}
			}
		}
	}

	private static void ensureHeld(Hold hold) {
		Loss loss = hold.loss();
		if (loss != null) {
			throw loss.toException();
		}
	}

	private int missingFrom(int from) {
		int position = from;
		while (position < this.holds.length && this.holds[position] != null) {
			position++;
		}
		return position;
	}

	private void takeFrom(int from) {
		int position = missingFrom(from);
		if (position == this.holds.length) {
			fence();
			return;
		}
		String key = this.plan.keys().get(position);
		LockOptions options = this.plan.optionsOf(key);
		HoldId marker = options.resumes();
		if (marker != null) {
			resume(key, marker);
			return;
		}
		if (this.caller == null) {
			this.caller = new ObservedCaller(this.plan, this.holds, this.engine.timer());
			this.caller.observe(this, this.observers);
		}
		if (position > 0 && timeLeft(options()).plus(this.engine.settings().commandTimeout()).isNegative()) {
			throw new LockUnavailableException("Lock " + LogText.of(this.plan.keys()) + " is unavailable. "
					+ this.engine.capabilities().name() + " granted only " + position
					+ " of its keys in time. Allow a round trip for each in the wait time", this.plan.keys());
		}
		Duration left = timeLeft(options);
		ObservedCaller asking = this.caller;
		Extras extras = new Extras(options.fenced(), followersOf(position, options.policy()));
		then(this.engine.acquire(key, options.policy(), extras, left.isNegative() ? Duration.ZERO : left, asking),
				(hold) -> {
					int next = position;
					this.holds[next++] = hold;
					for (Hold follower : hold.followers()) {
						this.holds[next++] = follower;
					}
					takeFrom(next);
				}, (failure) -> refused(failure, asking));
	}

	private List<String> followersOf(int position, HoldPolicy terms) {
		List<String> keys = this.plan.keys();
		int end = position + 1;
		while (end < Math.min(keys.size(), position + MOST_TOGETHER) && this.holds[end] == null
				&& this.plan.optionsOf(keys.get(end)).policy().equals(terms)
				&& this.engine.canFollow(keys.get(position), terms, keys.get(end))) {
			end++;
		}
		return (end > position + 1) ? keys.subList(position + 1, end) : List.of();
	}

	/** One failure does not tell an outage from a slow answer, so the probes decide. */
	private void refused(Throwable failure, Caller asking) {
		if (options().onUnavailable() == OnUnavailable.THROW || !(failure instanceof LockUnavailableException)
				|| !taken().isEmpty() || asking.knowsOfAHolder()) {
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

	/**
	 * It is observed only once the marker has matched: a forged name must reach no meter.
	 */
	private void resume(String key, HoldId marker) {
		this.caller = new ObservedCaller(this.plan, this.holds, this.engine.timer());
		this.holds[0] = this.engine.resume(key, marker, options().policy(), this.caller);
		this.caller.observe(this, this.observers);
		fence();
	}

	private void fence() {
		prepare((hold) -> this.plan.optionsOf(hold.key()).fenced(), Hold::fence, this::secureMinimum);
	}

	/** Last of all, and not at the grant, which may be for work that never starts. */
	private void secureMinimum() {
		prepare((hold) -> hold.expiresBeforeMinimum() && !this.plan.optionsOf(hold.key()).minHoldOnlyOnSuccess(),
				Hold::secureMinimum, this::finish);
	}

	private void prepare(Predicate<Hold> needed, BiFunction<Hold, Duration, CompletableFuture<?>> command,
			Runnable next) {
		List<CompletableFuture<?>> sent = new ArrayList<>(0);
		for (Hold hold : this.holds) {
			if (hold != null && needed.test(hold)) {
				sent.add(command.apply(hold, timeLeft(options())));
			}
		}
		if (sent.isEmpty()) {
			next.run();
		}
		else {
			then(CompletableFuture.allOf(sent.toArray(CompletableFuture[]::new)), (done) -> next.run(), this::rollBack);
		}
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

	/**
	 * Every wait time counts from the start of the call. The plan's own is the longest.
	 */
	Duration timeLeft(LockOptions options) {
		return options.waitTime().minusNanos(this.engine.timer().now() - this.since);
	}

	private void finish() {
		List<Hold> taken = taken();
		// An early key can be lost during the wait for a later one.
		taken.forEach(Acquisition::ensureHeld);
		DefaultLease lease = new DefaultLease(this.plan, List.copyOf(taken), this.callbacks, this.caller);
		if (this.caller != null && !isDone()) {
			this.caller.ended(Outcome.ACQUIRED);
		}
		if (!complete(lease)) {
			lease.giveBack();
		}
	}

	private void rollBack(Throwable failure) {
		Hold.giveBack(taken());
		if (this.caller != null) {
			this.caller.failed(failure);
		}
		completeExceptionally(failure);
	}

	private List<Hold> taken() {
		List<Hold> taken = new ArrayList<>(this.holds.length);
		for (Hold hold : this.holds) {
			if (hold != null) {
				taken.add(hold);
			}
		}
		return taken;
	}

}
