package dev.distlock.internal.template;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.support.Closers;
import org.jspecify.annotations.Nullable;

/** What every face of the engine goes through. */
public final class Acquirer {

	final LockEngine engine;

	final LockPlanner planner;

	final ThreadScope scope;

	final Callbacks callbacks;

	final ThreadHook hook;

	/** Replaced, never changed, so that a wait and its hold have the same observers. */
	volatile List<LockObserver> observers = List.of();

	public Acquirer(LockEngine engine, LockPlanner planner, ThreadScope scope, Callbacks callbacks, ThreadHook hook) {
		this.callbacks = callbacks;
		this.hook = hook;
		this.engine = engine;
		this.planner = planner;
		this.scope = scope;
		Sweeps.start(engine, scope);
	}

	public synchronized void observe(LockObserver observer) {
		this.observers = Stream.concat(this.observers.stream(), Stream.of(observer)).toList();
	}

	/** Takes or re-enters a lock for this thread, which must close the result. */
	public Scoped enter(LockPlan plan) {
		return new Scoped(this.scope, start(plan, this.scope::find, true).await(), null);
	}

	/** Ends all waiting, and completes when no holder is worth waiting for. */
	public CompletableFuture<?> drain() {
		return Closers.unlessOnlyTheyRemain(this.engine.drain(), (closers) -> this.engine
			.holdsOnly((hold) -> hold.occupant() instanceof Tenure tenure && closers.include(tenure.worker)));
	}

	Acquisition start(LockPlan plan, Function<String, @Nullable Hold> enclosing, boolean blocking) {
		StackRoom.ensure();
		return Acquisition.start(this, plan, enclosing, blocking);
	}

	/** Starts asynchronous work, whose thread has the lease until the work returns. */
	<T extends @Nullable Object> T begin(DefaultLease lease, LockedWork<T> work) throws Throwable {
		lease.ensureHeld();
		Scoped scoped = new Scoped(this.scope, lease, null);
		try {
			return work.run(lease);
		}
		finally {
			scoped.detach();
		}
	}

}
