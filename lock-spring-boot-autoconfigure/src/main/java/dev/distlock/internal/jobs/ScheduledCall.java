package dev.distlock.internal.jobs;

import java.lang.reflect.Method;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

import dev.distlock.JobStatus.Outcome;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockException;
import dev.distlock.internal.engine.Loss;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.Proceed;
import dev.distlock.internal.template.LockedWork;
import org.jspecify.annotations.Nullable;

/**
 * One call of a job's method by its schedule. It claims a tick before the method's advice
 * runs, so retries belong to the same run, and it records how the call ends. The lock's
 * advice finds it in the thread, and tells it whether the work got its lock.
 */
public final class ScheduledCall {

	private static final ThreadLocal<ScheduledCall> CURRENT = new ThreadLocal<>();

	/** Completes once the call has ended, and that is recorded. */
	final CompletableFuture<NextLook> done = new CompletableFuture<>();

	private final Job job;

	private final JobContext context;

	private volatile Stage stage = Stage.QUEUED;

	private volatile @Nullable Claim claim;

	/**
	 * Why there is no claim, if the method is called only to fail, fall back or proceed.
	 */
	private volatile @Nullable RuntimeException outage;

	/** Whether any attempt has got the job's lock, or may do without it. */
	private volatile boolean started;

	/** Tells how the last attempt went. Null until one has reached the lock's advice. */
	private volatile @Nullable Supplier<Outcome> lastAttempt;

	ScheduledCall(Job job, JobContext context) {
		this.job = job;
		this.context = context;
	}

	/** Returns null unless the schedule is calling that method on this thread. */
	public static @Nullable ScheduledCall of(Method method) {
		ScheduledCall call = CURRENT.get();
		return (call != null && call.job.definition.method().equals(method)) ? call : null;
	}

	/** Whether no thread has begun to claim a tick for it. */
	public boolean isQueued() {
		return this.stage == Stage.QUEUED;
	}

	/**
	 * Runs on the scheduler's thread. An {@code @Async} method claims its tick in its
	 * executor, which may queue the call for long, or drop it.
	 */
	void run() {
		MethodCall<RuntimeException> task = () -> {
			this.job.definition.task().run();
			return null;
		};
		if (!this.job.definition.async()) {
			claimAndCall(task);
			return;
		}
		try {
			asCurrent(task);
		}
		catch (RuntimeException | Error ex) {
			this.done.complete(NextLook.AFTER_A_PAUSE);
			throw ex;
		}
	}

	/** Returns null without calling, if the tick is not this instance's. */
	public <E extends Throwable> @Nullable Object claimAndCall(MethodCall<E> call) throws E {
		this.stage = Stage.CALLING;
		try {
			if (!claim()) {
				return null;
			}
			Object result = asCurrent(call);
			if (this.stage != Stage.DEFERRED) {
				end(Outcome.SUCCEEDED);
			}
			return result;
		}
		catch (Throwable ex) {
			end(Outcome.FAILED);
			throw ex;
		}
	}

	/** Returns whether to call the method. If not, this call is done. */
	private boolean claim() {
		try {
			Claim taken = this.context.isRunning().getAsBoolean() ? Claim.take(this.job, this.context) : null;
			if (taken == null) {
				this.done.complete(NextLook.AT_ONCE);
				return false;
			}
			taken.workOn(Thread.currentThread());
			this.claim = taken;
			return true;
		}
		catch (LockBusyException elsewhere) {
			// The tick stays due until the record shows that the other instance has it.
		}
		catch (RuntimeException failure) {
			// The tick stays due, and the method hears of each tick's failure only once.
			if (this.job.hasUnreportedTick()) {
				this.job.noteReported();
				this.outage = failure;
				return true;
			}
		}
		this.done.complete(NextLook.AFTER_A_PAUSE);
		return false;
	}

	private <E extends Throwable> @Nullable Object asCurrent(MethodCall<E> call) throws E {
		ScheduledCall outer = CURRENT.get();
		CURRENT.set(this);
		try {
			return call.run();
		}
		finally {
			if (outer != null) {
				CURRENT.set(outer);
			}
			else {
				CURRENT.remove();
			}
		}
	}

	/**
	 * Returns true for the first advice that asks, which sees the call's final result.
	 */
	public boolean enter() {
		boolean first = this.stage == Stage.CALLING;
		if (first) {
			this.stage = Stage.ENTERED;
		}
		return first;
	}

	/**
	 * The call goes on after the method has returned. Returns the action that ends it.
	 */
	public Consumer<Outcome> defer() {
		this.stage = Stage.DEFERRED;
		Optional.ofNullable(this.claim).ifPresent((taken) -> taken.workOn(null));
		return this::end;
	}

	/** Returns what the lock's advice must treat as its own failure to get the lock. */
	public @Nullable RuntimeException outage() {
		return this.outage;
	}

	/** Returns the same work, which now tells this call whether it got its lock. */
	public <T extends @Nullable Object> LockedWork<T> watch(LockedWork<T> work) {
		return new LockedWork<>() {

			@Override
			public T run(Lease lease) throws Throwable {
				DefaultLease held = (DefaultLease) lease;
				noteAttempt(true, () -> outcomeOf(held));
				held.onLost(() -> endEarly(held));
				return work.run(lease);
			}

			@Override
			public T refused(Throwable failure) throws Throwable {
				if (failure instanceof Proceed) {
					noteUnlockedAttempt();
				}
				else if (failure instanceof LockException) {
					noteAttempt(false, () -> Outcome.FAILED);
				}
				return work.refused(failure);
			}

		};
	}

	/**
	 * A stuck run whose lock is gone must not hold up later ticks. A lease shows no loss
	 * while it is being released, but the call is then about to end by itself.
	 */
	private void endEarly(DefaultLease lease) {
		Claim taken = this.claim;
		Loss loss = lease.loss();
		if (taken != null && loss != null) {
			taken.end(outcomeOf(loss));
		}
	}

	/** A lapse is as a crash to the other instances, and so can be caught up. */
	private static Outcome outcomeOf(Loss loss) {
		return loss.isLapse() ? Outcome.UNFINISHED : Outcome.FAILED;
	}

	private static Outcome outcomeOf(DefaultLease lease) {
		Loss loss = lease.loss();
		if (loss != null) {
			return outcomeOf(loss);
		}
		return lease.state().hasFailed() ? Outcome.FAILED : Outcome.SUCCEEDED;
	}

	/** The work starts with no lock, by its condition or in an outage. */
	public void noteUnlockedAttempt() {
		noteAttempt(true, () -> Outcome.SUCCEEDED);
	}

	private void noteAttempt(boolean starts, Supplier<Outcome> outcome) {
		this.started = this.started || starts;
		this.lastAttempt = outcome;
	}

	/**
	 * Other advice may have skipped the work or swallowed its failure, so both are asked.
	 */
	private void end(Outcome outcome) {
		Claim taken = this.claim;
		Supplier<Outcome> attempt = this.lastAttempt;
		if (taken == null) {
			if (this.started) {
				this.job.pass(this.job.lastSeen().timeByNow());
			}
			this.done.complete(NextLook.AFTER_A_PAUSE);
		}
		else if (this.started || (attempt == null && outcome == Outcome.FAILED)) {
			Outcome ofWork = (attempt != null) ? attempt.get() : outcome;
			taken.end((ofWork != Outcome.SUCCEEDED) ? ofWork : outcome)
				.thenRun(() -> this.done.complete(NextLook.AT_ONCE));
		}
		else {
			if (attempt == null) {
				// Whatever kept the call from the lock would do so again.
				this.job.neverCatchUp(taken.tick());
			}
			taken.endUnstarted().thenRun(() -> this.done.complete(NextLook.AFTER_A_PAUSE));
		}
	}

	/** When the job's loop should read the record again. */
	enum NextLook {

		/** The next tick may have come while this instance kept the others out. */
		AT_ONCE,

		/** The same tick may still be due, and must not be tried in a tight loop. */
		AFTER_A_PAUSE

	}

	private enum Stage {

		/** No thread has begun to claim a tick. */
		QUEUED,

		/** A thread is claiming a tick, or is on its way to the method's advice. */
		CALLING,

		/**
		 * The outermost of the library's advice has the call, and will see its result.
		 */
		ENTERED,

		/** That result is a future or a publisher, whose end is the call's end. */
		DEFERRED

	}

}
