package dev.distlock.internal.template;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Occupant;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.Option;
import org.jspecify.annotations.Nullable;

/** One caller's wait and hold, as operators see it. Mere re-entry has none. */
final class Tenure implements Occupant {

	private static final System.Logger LOG = System.getLogger(Tenure.class.getName());

	/** A broken meter fails on every call, and is worth one warning. */
	private static final AtomicBoolean REPORTED = new AtomicBoolean();

	final LockOptions options;

	final Thread thread = Thread.currentThread();

	/** The thread that must get on before the hold can end, if there is one. */
	volatile @Nullable Thread worker;

	private final List<LockObserver> observers;

	private volatile long since = System.nanoTime();

	/** These are guarded by this object's monitor. Several keys report only once. */
	private boolean holding;

	private boolean lost;

	private boolean warned;

	Tenure(LockOptions options, List<LockObserver> observers) {
		this.options = options;
		this.observers = observers;
	}

	void observe(CompletableFuture<?> wait, LockPlan plan) {
		tell((observer) -> {
			Consumer<Outcome> ended = observer.waiting(this.options.label());
			wait.whenComplete((lease, failure) -> guarded(() -> ended.accept(outcome(failure, plan))));
		});
	}

	private static Outcome outcome(@Nullable Throwable failure, LockPlan plan) {
		if (failure == null) {
			return Outcome.ACQUIRED;
		}
		if (failure instanceof LockBusyException busy) {
			return plan.optionsOf(busy.keys().get(0)).skips() ? Outcome.SKIPPED : Outcome.BUSY;
		}
		// A key that was lost before the work started has been counted already.
		return (failure instanceof LockUnavailableException) ? Outcome.UNAVAILABLE : Outcome.CANCELLED;
	}

	/** The hold counts from its first key. */
	synchronized void occupy(Hold hold) {
		if (!this.holding) {
			this.holding = true;
			this.since = System.nanoTime();
		}
		hold.occupy(this);
	}

	Duration age() {
		return Duration.ofNanos(System.nanoTime() - this.since);
	}

	void released() {
		tell((observer) -> observer.released(this.options.label(), System.nanoTime() - this.since));
	}

	@Override
	public void renewalFailed() {
		tell((observer) -> observer.renewalFailed(this.options.label()));
	}

	@Override
	public void lost() {
		synchronized (this) {
			if (this.lost) {
				return;
			}
			this.lost = true;
		}
		tell((observer) -> observer.lost(this.options.label()));
	}

	/** Returns true once, when the hold has lasted for its {@code warn-after}. */
	synchronized boolean becomesOverdue() {
		boolean due = !this.warned && !this.options.get(Option.WARN_AFTER).isZero()
				&& age().compareTo(this.options.get(Option.WARN_AFTER)) >= 0;
		this.warned |= due;
		return due;
	}

	private void tell(Consumer<LockObserver> event) {
		for (LockObserver observer : this.observers) {
			guarded(() -> event.accept(observer));
		}
	}

	private static void guarded(Runnable call) {
		try {
			call.run();
		}
		catch (Throwable ex) {
			LOG.log(REPORTED.getAndSet(true) ? Level.DEBUG : Level.WARNING, "A lock's meter or observation failed", ex);
		}
	}

}
