package dev.distlock.internal.lease;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.engine.Caller;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.Option;
import dev.distlock.internal.support.Timer;
import org.jspecify.annotations.Nullable;

/** A caller that reports its wait and its hold to the observers. */
final class ObservedCaller extends Caller {

	private static final System.Logger LOG = System.getLogger(ObservedCaller.class.getName());

	/** A broken meter fails on every call, and is worth one warning. */
	private static final AtomicBoolean REPORTED = new AtomicBoolean();

	private final List<LockObserver> observers;

	private final LockPlan plan;

	/**
	 * This object's monitor guards the fields from here on. Null once the wait has ended.
	 */
	private @Nullable List<Consumer<Outcome>> waits;

	private boolean acquired;

	/** The loss of several keys counts once. */
	private boolean lossCounted;

	ObservedCaller(LockPlan plan, List<LockObserver> observers, Timer timer) {
		super(plan.options().label(), plan.options().get(Option.WARN_AFTER), timer);
		this.plan = plan;
		this.observers = observers;
	}

	void observe(CompletableFuture<?> wait) {
		List<Consumer<Outcome>> begun = new ArrayList<>(this.observers.size());
		tell((observer) -> begun.add(observer.waiting(this.plan)));
		synchronized (this) {
			this.waits = begun;
		}
		wait.exceptionally((failure) -> {
			failed(failure);
			return null;
		});
	}

	void failed(Throwable failure) {
		ended(outcome(failure));
	}

	/**
	 * Only the first outcome counts. Told before the caller sees it, it precedes that
	 * caller's next.
	 */
	void ended(Outcome outcome) {
		List<Consumer<Outcome>> toTell;
		synchronized (this) {
			toTell = this.waits;
			this.waits = null;
			this.acquired |= toTell != null && outcome == Outcome.ACQUIRED;
		}
		if (toTell != null) {
			toTell.forEach((wait) -> guarded(() -> wait.accept(outcome)));
		}
	}

	private Outcome outcome(Throwable failure) {
		if (failure instanceof LockBusyException busy) {
			return this.plan.optionsOf(busy.keys().get(0)).skips() ? Outcome.SKIPPED : Outcome.BUSY;
		}
		if (failure instanceof Proceed) {
			return Outcome.PROCEEDED;
		}
		// A key that was lost before the work started has been counted already.
		return (failure instanceof LockUnavailableException) ? Outcome.UNAVAILABLE : Outcome.CANCELLED;
	}

	void released() {
		synchronized (this) {
			if (!this.acquired) {
				return;
			}
		}
		tell((observer) -> observer.released(this.plan, age()));
	}

	@Override
	public void renewalFailed() {
		tell((observer) -> observer.renewalFailed(this.plan));
	}

	@Override
	public void lost() {
		synchronized (this) {
			if (this.lossCounted) {
				return;
			}
			this.lossCounted = true;
		}
		tell((observer) -> observer.lost(this.plan, age()));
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
