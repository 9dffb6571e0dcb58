package dev.distlock.internal.lease;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.engine.Caller;
import dev.distlock.internal.options.LockOptions;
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

	/** Guarded by this object's monitor. The loss of several keys counts once. */
	private boolean lossCounted;

	ObservedCaller(LockOptions options, List<LockObserver> observers, Timer timer) {
		super(options.label(), options.get(Option.WARN_AFTER), timer);
		this.observers = observers;
	}

	void observe(CompletableFuture<?> wait, LockPlan plan) {
		tell((observer) -> {
			Consumer<Outcome> ended = observer.waiting(label());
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

	void released() {
		tell((observer) -> observer.released(label(), age().toNanos()));
	}

	@Override
	public void renewalFailed() {
		tell((observer) -> observer.renewalFailed(label()));
	}

	@Override
	public void lost() {
		synchronized (this) {
			if (this.lossCounted) {
				return;
			}
			this.lossCounted = true;
		}
		tell((observer) -> observer.lost(label()));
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
