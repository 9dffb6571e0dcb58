package dev.distlock.internal.lease;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.engine.Caller;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Timer;
import org.slf4j.MDC;

/** A caller that reports its wait and its hold to the observers. */
public final class ObservedCaller extends Caller {

	/** Where Micrometer Tracing puts the id, and Boot's log pattern reads it. */
	public static final String TRACE_ID = "traceId";

	private final LockPlan plan;

	private final TakenKeys taken;

	/** The caller's other holds, from when they are known until its wait ends. */
	private volatile List<Hold> enclosing = List.of();

	private volatile List<LockObserver.Call> calls = List.of();

	/** This object's monitor guards the fields from here on. */
	private boolean waiting;

	private boolean acquired;

	/** The loss of several keys counts once. */
	private boolean lossCounted;

	ObservedCaller(LockPlan plan, TakenKeys taken, Timer timer) {
		super(plan.options().label(), plan.options().leader(), MDC.get(TRACE_ID), plan.options().warnAfter(), timer);
		this.plan = plan;
		this.taken = taken;
	}

	void observe(CompletableFuture<?> wait, List<LockObserver> observers) {
		List<LockObserver.Call> begun = new ArrayList<>(observers.size());
		observers.forEach((observer) -> Observers.runOrLog(() -> begun.add(observer.waiting(this.plan))));
		this.calls = begun;
		synchronized (this) {
			this.waiting = true;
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
	 * Only the first outcome counts. Observers hear of it before the caller does, so they
	 * hear of one caller's calls in order.
	 */
	void ended(Outcome outcome) {
		synchronized (this) {
			if (!this.waiting) {
				return;
			}
			this.waiting = false;
			this.acquired = outcome == Outcome.ACQUIRED;
			this.enclosing = List.of();
		}
		tell((call) -> call.ended(outcome));
	}

	synchronized void waitInside(List<Hold> holds) {
		if (this.waiting) {
			this.enclosing = holds;
		}
	}

	/** Returns the holds that this caller cannot release before its wait has ended. */
	public List<Hold> blockedHolds() {
		return Stream.concat(this.enclosing.stream(), this.taken.all().stream())
			.distinct()
			.filter(Hold::isHeld)
			.toList();
	}

	public void deadlocked() {
		tell(LockObserver.Call::deadlocked);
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
		tell((call) -> call.released(age()));
	}

	@Override
	public void renewalFailed() {
		tell(LockObserver.Call::renewalFailed);
	}

	@Override
	public void lost() {
		synchronized (this) {
			if (this.lossCounted) {
				return;
			}
			this.lossCounted = true;
		}
		tell((call) -> call.lost(age()));
	}

	private void tell(Consumer<LockObserver.Call> event) {
		for (LockObserver.Call call : this.calls) {
			Observers.runOrLog(() -> event.accept(call));
		}
	}

}
