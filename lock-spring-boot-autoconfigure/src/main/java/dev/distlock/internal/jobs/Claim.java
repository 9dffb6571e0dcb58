package dev.distlock.internal.jobs;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

import dev.distlock.JobStatus.Outcome;
import dev.distlock.LockBusyException;
import dev.distlock.internal.engine.Ending;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.HeldLocks;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * This instance's right to run one tick. The record says which ticks have run. The job's
 * run key is a lock of its own, which says whether a run is going on. It lets other
 * instances skip the tick at once, where they would wait for the job's lock.
 */
final class Claim {

	private static final System.Logger LOG = System.getLogger(Claim.class.getName());

	/** How long a test waits for a run that the real schedule has started. */
	private static final Duration WAIT_IN_TESTS = Duration.ofMinutes(1);

	private final JobContext context;

	private final DefaultLease runKey;

	private final JobState before;

	private final JobRecord record;

	private final AtomicBoolean ending = new AtomicBoolean();

	private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

	private Claim(JobContext context, DefaultLease runKey, JobState before, JobRecord record) {
		this.context = context;
		this.runKey = runKey;
		this.before = before;
		this.record = record;
	}

	/**
	 * Returns null if no tick is due.
	 * @throws LockBusyException if another instance is claiming or running one
	 */
	static @Nullable Claim take(Job job, JobContext context) {
		LockPlan plan = job.definition.plan().get();
		JobName name = job.nameOf(plan);
		if (job.runsEarly) {
			// In an outage this fails at once, where the wait for the run key would not.
			job.read(name);
		}
		DefaultLease runKey = context.acquirer()
			.acquire(
					context.planner()
						.runOfJob(name.runKey(), plan.options(), job.runsEarly ? WAIT_IN_TESTS : Duration.ZERO),
					HeldLocks.NONE);
		Claim claim = null;
		try {
			claim = write(job, name, runKey, context);
			return claim;
		}
		finally {
			if (claim == null) {
				runKey.close();
			}
		}
	}

	private static @Nullable Claim write(Job job, JobName name, DefaultLease runKey, JobContext context) {
		JobState state = job.read(name);
		Instant due = job.dueTick(state);
		Instant tick = (due != null) ? due : job.tickToCatchUp(state);
		if (tick == null) {
			return null;
		}
		JobRecord.Run run = new JobRecord.Run(tick, runKey.holds().get(0).id(), state.now(), null, Outcome.RUNNING);
		JobRecord record = state.record().claiming(name, run, state.missedBefore(tick));
		// An unanswered write may have claimed the tick, which nobody else would then
		// run.
		boolean won = JobRecords.await(context.records().write(record, state.now(), runKey.options().policy().lease()));
		job.pass(state.now());
		return won ? new Claim(context, runKey, state, record) : null;
	}

	/** Names the thread that must get on before the run can end, for the shutdown. */
	void workOn(@Nullable Thread thread) {
		this.runKey.workOn(thread);
	}

	Instant tick() {
		return this.record.claimed();
	}

	/**
	 * Only the first end counts. The future completes once the run key is released. A run
	 * that fails during a shutdown stays unfinished, so that it can be caught up.
	 */
	CompletableFuture<Boolean> end(Outcome outcome) {
		boolean cutShort = outcome == Outcome.UNFINISHED
				|| (outcome == Outcome.FAILED && !this.context.isRunning().getAsBoolean());
		return endWith(cutShort ? null : this.record.ended(this.before.timeByNow(), outcome));
	}

	/** For a run that did not get the job's lock. */
	CompletableFuture<Boolean> endUnstarted() {
		return endWith(this.record.notStarted(this.before.record().run()));
	}

	private CompletableFuture<Boolean> endWith(@Nullable JobRecord last) {
		if (this.ending.compareAndSet(false, true)) {
			CompletableFuture<Boolean> written = (last == null) ? CompletableFuture.completedFuture(false)
					: this.context.records()
						.write(last, this.before.timeByNow(), this.runKey.options().policy().lease());
			written.exceptionally(this::logUnrecorded)
				.thenCompose((stored) -> this.runKey.end(Ending.Released.COMPLETED))
				.whenComplete((loss, failure) -> this.ended.complete(true));
		}
		return this.ended;
	}

	private boolean logUnrecorded(Throwable failure) {
		this.context.log()
			.warn("were those of jobs whose end could not be recorded",
					() -> LOG.log(Level.WARNING,
							"The run of job " + this.record.name().method()
									+ " will show as unfinished, since its end could not be recorded. "
									+ StoreException.from(failure).getMessage()));
		return false;
	}

}
