package dev.distlock.internal.template;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

import dev.distlock.LockInterruptedException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.Option;
import dev.distlock.internal.support.Printable;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Takes a plan's keys in order, all or nothing, under one wait time. Its steps run one
 * after another, on whichever thread ended the last; only a cancellation comes from
 * outside.
 */
final class Acquisition extends CompletableFuture<DefaultLease> {

	/** For a caller that re-enters nothing. */
	static final Function<String, @Nullable Hold> UNSCOPED = (key) -> null;

	/** A caller that has waited this long is not merely waiting for a reply. */
	private static final long NOTICEABLE = TimeUnit.MILLISECONDS.toNanos(100);

	private final Acquirer acquirer;

	private final LockPlan plan;

	private final long since = System.nanoTime();

	/** By the position of their key in the plan. */
	private final @Nullable Hold[] holds;

	private volatile @Nullable Future<?> step;

	private @Nullable Tenure tenure;

	private Acquisition(Acquirer acquirer, LockPlan plan) {
		this.acquirer = acquirer;
		this.plan = plan;
		this.holds = new Hold[plan.keys().size()];
	}

	/**
	 * @param enclosing finds the caller's own hold on a key, and is asked on this thread
	 * @param blocking whether this thread may be used to send
	 */
	static Acquisition start(Acquirer acquirer, LockPlan plan, Function<String, @Nullable Hold> enclosing,
			boolean blocking) {
		Acquisition acquisition = new Acquisition(acquirer, plan);
		try {
			acquisition.reenter(enclosing);
			acquisition.takeFrom(0, blocking);
		}
		catch (RuntimeException | Error ex) {
			acquisition.rollBack(ex);
		}
		return acquisition;
	}

	DefaultLease await() {
		try {
			awaitAWhile();
			Waits.await(this, Long.MAX_VALUE);
		}
		catch (InterruptedException ex) {
			abandon();
			Thread.currentThread().interrupt();
			throw interrupted(this.plan, ex);
		}
		return outcome();
	}

	DefaultLease awaitUninterruptibly() {
		boolean interrupted = Thread.interrupted();
		try {
			awaitAWhile();
		}
		catch (InterruptedException ex) {
			interrupted = true;
		}
		try {
			return outcome();
		}
		finally {
			if (interrupted) {
				Thread.currentThread().interrupt();
			}
		}
	}

	private void awaitAWhile() throws InterruptedException {
		Waits.await(this, NOTICEABLE);
		if (!isDone()) {
			tellHook(this.acquirer.hook::waiting);
		}
	}

	private DefaultLease outcome() {
		DefaultLease lease;
		try {
			lease = Waits.join(this);
		}
		catch (CompletionException ex) {
			// A failure is made on a library thread, whose stack tells the caller
			// nothing.
			Throwable failure = Waits.unwrap(ex).fillInStackTrace();
			if (failure instanceof Error error) {
				throw error;
			}
			throw (RuntimeException) failure;
		}
		if (this.tenure != null) {
			tellHook(this.acquirer.hook::acquired);
		}
		return lease;
	}

	private void tellHook(Consumer<LockOptions> event) {
		try {
			event.accept(this.plan.options());
		}
		catch (RuntimeException | Error ex) {
			abandon();
			throw ex;
		}
	}

	/**
	 * Hands the outcome to an asynchronous caller, unless it has gone by then.
	 */
	void deliver(Callbacks.Lane lane, BooleanSupplier gone, Consumer<Throwable> refused,
			Consumer<DefaultLease> granted) {
		whenComplete((lease, failure) -> ((failure != null) ? lane.refusals() : lane.work()).execute(() -> {
			if (gone.getAsBoolean()) {
				abandon();
			}
			else if (failure != null) {
				refused.accept(failure);
			}
			else {
				granted.accept(lease);
			}
		}));
	}

	private static LockInterruptedException interrupted(LockPlan plan, @Nullable InterruptedException cause) {
		return new LockInterruptedException("Interrupted while waiting for lock " + Printable.of(plan.keys()),
				plan.keys(), cause);
	}

	/** Cancels, and gives back the lease if it has just been granted. */
	private void abandon() {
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

	private void reenter(Function<String, @Nullable Hold> enclosing) {
		for (int i = 0; i < this.holds.length; i++) {
			Hold hold = enclosing.apply(this.plan.keys().get(i));
			if (hold != null && hold.reenter()) {
				this.holds[i] = hold;
				if (!hold.isHeld()) {
					throw DefaultLease.lost(hold);
				}
				if (!hold.terms().mode().covers(this.plan.optionsOf(hold.key()).terms().mode())) {
					throw new IllegalStateException("This caller holds lock " + Printable.of(hold.key())
							+ " shared, and cannot upgrade to a stricter mode or limit: two that tried would deadlock. Take the stricter lock first");
				}
			}
		}
	}

	private void takeFrom(int from, boolean blocking) {
		int index = from;
		while (index < this.holds.length && this.holds[index] != null) {
			index++;
		}
		if (index == this.holds.length) {
			fence();
			return;
		}
		if (blocking && Thread.currentThread().isInterrupted()) {
			throw interrupted(this.plan, null);
		}
		if (this.tenure == null) {
			this.tenure = new Tenure(this.plan.options(), this.acquirer.observers);
			this.tenure.observe(this, this.plan);
		}
		Tenure occupant = this.tenure;
		int position = index;
		String key = this.plan.keys().get(position);
		LockOptions options = this.plan.optionsOf(key);
		Duration left = timeLeft(options);
		if (position > 0
				&& timeLeft(this.plan.options()).plus(this.acquirer.engine.settings().commandTimeout()).isNegative()) {
			throw new LockUnavailableException(
					"Lock " + Printable.of(this.plan.keys()) + " is unavailable. Redis granted only " + position
							+ " of its keys in time. Allow a round trip for each in the wait time",
					this.plan.keys());
		}
		CompletableFuture<Hold> next = this.acquirer.engine.acquire(key, options.terms(),
				left.isNegative() ? Duration.ZERO : left, blocking);
		then(next, (hold) -> {
			this.holds[position] = hold;
			occupant.occupy(hold);
			takeFrom(position + 1, false);
		});
	}

	private void fence() {
		prepare((hold) -> this.plan.optionsOf(hold.key()).get(Option.FENCED), Hold::fence, this::secureMinimum);
	}

	/** Last of all, and not at the grant, which may be for work that never starts. */
	private void secureMinimum() {
		prepare(Hold::expiresBeforeMinimum, Hold::secureMinimum, this::finish);
	}

	private void prepare(Predicate<Hold> needed, BiFunction<Hold, Duration, CompletableFuture<?>> command,
			Runnable next) {
		List<CompletableFuture<?>> sent = new ArrayList<>(0);
		for (Hold hold : this.holds) {
			if (hold != null && needed.test(hold)) {
				sent.add(command.apply(hold, timeLeft(this.plan.options())));
			}
		}
		if (sent.isEmpty()) {
			next.run();
		}
		else {
			then(CompletableFuture.allOf(sent.toArray(CompletableFuture[]::new)), (done) -> next.run());
		}
	}

	private <T> void then(CompletableFuture<T> next, Consumer<T> onSuccess) {
		this.step = next;
		if (isCancelled()) {
			next.cancel(false);
		}
		next.whenComplete((result, failure) -> {
			if (failure != null) {
				rollBack(Waits.unwrap(failure));
				return;
			}
			try {
				onSuccess.accept(result);
			}
			catch (RuntimeException | Error ex) {
				rollBack(ex);
			}
		});
	}

	/**
	 * Every wait time counts from the start of the call. The plan's own is the longest.
	 */
	private Duration timeLeft(LockOptions options) {
		return options.get(Option.WAIT_TIME).minusNanos(System.nanoTime() - this.since);
	}

	private void finish() {
		List<Hold> taken = taken();
		// An early key can be lost during the wait for a later one.
		for (Hold hold : taken) {
			if (!hold.isHeld()) {
				rollBack(DefaultLease.lost(hold));
				return;
			}
		}

		if (!complete(new DefaultLease(this.plan, List.copyOf(taken), this.acquirer, this.tenure))) {
			taken.forEach(Hold::giveBack);
		}
	}

	private void rollBack(Throwable failure) {
		taken().forEach(Hold::giveBack);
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
