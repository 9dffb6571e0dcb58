package dev.distlock.internal.lease;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.LockBusyException;
import dev.distlock.internal.engine.Ending;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Waits;

/** Gets a plan's lease, for every entry point. */
public final class Acquirer {

	/** A caller that has waited this long is not merely waiting for a reply. */
	private static final long NOTICEABLE = TimeUnit.MILLISECONDS.toNanos(100);

	private final LockEngine engine;

	private final ThreadScope scope;

	private final Callbacks callbacks;

	private final List<LeaseHook> hooks;

	/** Replaced, never changed, so that a wait and its hold have the same observers. */
	private volatile List<LockObserver> observers = List.of();

	public Acquirer(LockEngine engine, ThreadScope scope, Callbacks callbacks, List<LeaseHook> hooks) {
		this.engine = engine;
		this.scope = scope;
		this.callbacks = callbacks;
		this.hooks = hooks;
	}

	public synchronized void observe(LockObserver observer) {
		this.observers = Stream.concat(this.observers.stream(), Stream.of(observer)).toList();
	}

	/** Does not block. The caller's holds are looked up on this thread. */
	public Acquisition start(LockPlan plan, HeldLocks held) {
		Acquisition acquisition = newAcquisition(plan, held);
		acquisition.start(held);
		return acquisition;
	}

	/** Blocks until it has the lease, or is interrupted. */
	public DefaultLease acquire(LockPlan plan, HeldLocks held) {
		Acquisition acquisition = newAcquisition(plan, held);
		acquisition.startOnThisThread(held);
		try {
			awaitAWhile(acquisition);
			Waits.await(acquisition, Long.MAX_VALUE);
		}
		catch (InterruptedException ex) {
			acquisition.abandon();
			Thread.currentThread().interrupt();
			throw acquisition.interrupted(ex);
		}
		return outcomeOf(acquisition);
	}

	/** Blocks until it has the lease, and keeps an interrupt for afterwards. */
	public DefaultLease awaitUninterruptibly(Acquisition acquisition) {
		boolean interrupted = Thread.interrupted();
		try {
			awaitAWhile(acquisition);
		}
		catch (InterruptedException ex) {
			interrupted = true;
		}
		try {
			return outcomeOf(acquisition);
		}
		finally {
			if (interrupted) {
				Thread.currentThread().interrupt();
			}
		}
	}

	/**
	 * Prepares this thread to work under a lease that was acquired asynchronously. If
	 * that fails, the lease is given back.
	 */
	public void adopt(LockPlan plan, DefaultLease lease) {
		try {
			this.hooks.forEach((hook) -> hook.admit(plan));
			refresh(lease, false);
		}
		catch (RuntimeException | Error ex) {
			lease.end(Ending.Released.UNUSED);
			throw ex;
		}
	}

	private Acquisition newAcquisition(LockPlan plan, HeldLocks held) {
		StackRoom.ensure();
		if (!(held instanceof ThreadScope)) {
			plan.options().refuseGuard();
		}
		if (held.isOfThisThread()) {
			this.hooks.forEach((hook) -> hook.admit(plan));
		}
		return new Acquisition(this.engine, plan, this.observers, this.callbacks);
	}

	private void awaitAWhile(Acquisition acquisition) throws InterruptedException {
		Waits.await(acquisition, NOTICEABLE);
		if (!acquisition.isDone()) {
			acquisition.waitInside(this.scope);
			orAbandon(acquisition, () -> this.hooks.forEach((hook) -> hook.waiting(acquisition.options())));
		}
	}

	private DefaultLease outcomeOf(Acquisition acquisition) {
		DefaultLease lease;
		try {
			lease = Waits.result(acquisition);
		}
		catch (LockBusyException busy) {
			throw this.scope.mentionIn(busy);
		}
		orAbandon(acquisition, () -> tellHooks(lease, acquisition));
		return lease;
	}

	/** The guard comes first: what a hook reads before its claim may still be changed. */
	private void tellHooks(DefaultLease lease, Acquisition acquisition) {
		boolean newlyGuarded = false;
		if (lease.options().guardCommit()) {
			for (LeaseHook hook : this.hooks) {
				newlyGuarded |= hook.guard(lease, acquisition.timeLeft(lease.options()));
			}
		}
		refresh(lease, newlyGuarded);
	}

	private void refresh(DefaultLease lease, boolean newlyGuarded) {
		if (lease.options().freshReads() && (newlyGuarded || !lease.onlyReenters()
				|| !lease.keys().stream().allMatch(this.scope::isFreshUnder))) {
			this.hooks.forEach((hook) -> hook.acquired(lease));
		}
	}

	private static void orAbandon(Acquisition acquisition, Runnable step) {
		try {
			step.run();
		}
		catch (RuntimeException | Error ex) {
			acquisition.abandon();
			throw ex;
		}
	}

}
