package dev.distlock.internal.jobs;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;

import dev.distlock.internal.options.LockPlan;
import org.jspecify.annotations.Nullable;

/**
 * Watches one job's record, and has the application's scheduler call the job when a tick
 * is due. To Spring it is the scheduled task's future, so cancelling that ends the loop.
 */
public final class JobLoop extends CompletableFuture<Object> implements ScheduledFuture<Object> {

	private static final System.Logger LOG = System.getLogger(JobLoop.class.getName());

	/** The longest pause while a tick is due or running, or the store fails. */
	private static final Duration SHORT_PAUSE = Duration.ofSeconds(1);

	/** The longest pause otherwise. It keeps the gauges fresh, and limits clock drift. */
	private static final Duration LONG_PAUSE = Duration.ofSeconds(30);

	/**
	 * After this long, a call that no thread has begun counts as dropped by its executor.
	 */
	private static final long DROPPED_AFTER = TimeUnit.MINUTES.toNanos(1);

	final Job job;

	private final JobContext context;

	private final ScheduledExecutorService timer;

	private final Function<Runnable, @Nullable Future<?>> scheduler;

	private volatile boolean failing;

	/** This object's monitor guards the fields from here on. */
	private @Nullable ScheduledFuture<?> nextLook;

	private @Nullable Fired last;

	JobLoop(Job job, JobContext context, ScheduledExecutorService timer,
			Function<Runnable, @Nullable Future<?>> scheduler) {
		this.job = job;
		this.context = context;
		this.timer = timer;
		this.scheduler = scheduler;
	}

	/** Keeps a look that is due sooner. */
	synchronized void lookIn(Duration pause) {
		if (isCancelled()
				|| (this.nextLook != null && this.nextLook.getDelay(TimeUnit.NANOSECONDS) <= pause.toNanos())) {
			return;
		}
		if (this.nextLook != null) {
			this.nextLook.cancel(false);
		}
		this.nextLook = this.timer.schedule(this::look, pause.toNanos(), TimeUnit.NANOSECONDS);
	}

	private void look() {
		synchronized (this) {

			this.nextLook = null;
		}
		if (isCancelled() || !this.context.isRunning().getAsBoolean()) {
			return;
		}
		Duration pause = SHORT_PAUSE;
		try {
			pause = readAndFire();
			this.failing = false;
		}
		catch (RuntimeException failure) {
			pause = shorter(SHORT_PAUSE, this.job.untilNextTick(this.job.lastSeen().extrapolated()));
			fireToFail(failure);
		}
		finally {
			lookIn(pause);
		}
	}

	private Duration readAndFire() {
		LockPlan plan = this.job.definition.plan().get();
		JobState state = this.job.read(this.job.nameOf(plan));
		if (state.isFromTheFuture()) {
			LOG.log(Level.WARNING,
					"Job " + this.job.definition.name() + " waits, since the store's clock has gone back from "
							+ state.busyUntil() + " to " + state.now()
							+ ". If it is right now, delete the record of job " + state.record().name().id());
			return LONG_PAUSE;
		}
		boolean due = this.job.dueTick(state) != null;
		boolean behind = this.job.tickToCatchUp(state) != null;
		// A dead holder's lock can outlast its run key, and would make the call fail.
		if (due || (behind && this.context.records().looksFree(plan))) {
			fire();
		}
		return shorter((due || behind || state.running()) ? SHORT_PAUSE : LONG_PAUSE, this.job.untilNextTick(state));
	}

	/** The method may have a fallback for an outage, or be allowed to proceed. */
	private void fireToFail(RuntimeException failure) {
		if (!this.failing) {
			this.failing = true;
			LOG.log(Level.WARNING,
					"Job " + this.job.definition.name() + " cannot tell whether it is due, and keeps trying", failure);
		}
		if (this.job.hasUnreportedTick()) {
			fire();
		}
	}

	/** The calls of one instance never overlap, even if one has lost its lock. */
	private void fire() {
		Fired fired = new Fired(new ScheduledCall(this.job, this.context), System.nanoTime(), new AtomicReference<>());
		synchronized (this) {
			if (this.last != null && !this.last.isOver()) {
				return;
			}
			this.last = fired;
		}
		fired.call().done
			.thenAccept((next) -> lookIn((next == ScheduledCall.NextLook.AT_ONCE) ? Duration.ZERO : SHORT_PAUSE));
		try {
			fired.task().set(this.scheduler.apply(fired.call()::run));
		}
		catch (RejectedExecutionException fullOrShutDown) {
			fired.call().done.complete(ScheduledCall.NextLook.AFTER_A_PAUSE);
		}
	}

	private static Duration shorter(Duration one, Duration other) {
		return (one.compareTo(other) < 0) ? one : other;
	}

	@Override
	public synchronized boolean cancel(boolean mayInterruptIfRunning) {
		Stream.of(this.nextLook, (this.last != null) ? this.last.task().get() : null)
			.flatMap(Stream::ofNullable)
			.forEach((task) -> task.cancel(mayInterruptIfRunning));
		return super.cancel(mayInterruptIfRunning);
	}

	@Override
	public long getDelay(TimeUnit unit) {
		return unit.convert(this.job.untilNextTick(this.job.lastSeen()));
	}

	@Override
	public int compareTo(Delayed other) {
		return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
	}

	/**
	 * A call that was given to the scheduler.
	 *
	 * @param task the scheduler's, which is done once it has run the call or handed it on
	 */
	private record Fired(ScheduledCall call, long nanoTime, AtomicReference<@Nullable Future<?>> task) {

		boolean isOver() {
			Future<?> scheduled = this.task.get();
			boolean handedOn = scheduled == null || scheduled.isDone();
			return this.call.done.isDone()
					|| (this.call.isQueued() && handedOn && System.nanoTime() - this.nanoTime > DROPPED_AFTER);
		}

	}

}
