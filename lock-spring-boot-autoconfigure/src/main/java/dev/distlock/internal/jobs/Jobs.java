package dev.distlock.internal.jobs;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.support.Misconfiguration;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

import org.springframework.context.SmartLifecycle;

/**
 * This instance's jobs. They stop first, which leaves further ticks to other instances.
 */
public final class Jobs implements SmartLifecycle {

	/** Each blocks while it reads a record. */
	private static final int THREADS = 4;

	private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(THREADS, Threads.named("jobs"));

	private final List<JobLoop> loops = new CopyOnWriteArrayList<>();

	private final List<Consumer<Job>> observers = new CopyOnWriteArrayList<>();

	private final JobContext context;

	private volatile boolean running;

	public Jobs(Inspector store, LockPlanner planner, Acquirer acquirer, RateLimitedLog log) {
		this.context = new JobContext(new JobRecords(store), planner, acquirer, log, this::isRunning);
		this.timer.setRemoveOnCancelPolicy(true);
		this.timer.setKeepAliveTime(5, TimeUnit.SECONDS);
		this.timer.allowCoreThreadTimeOut(true);
	}

	/**
	 * Starts a job, until the result is cancelled.
	 * @param scheduler runs a task as soon as it can
	 */
	public synchronized JobLoop schedule(JobDefinition definition, Function<Runnable, @Nullable Future<?>> scheduler) {
		Job job = new Job(definition, this.context.records(), false);
		all().forEach((other) -> refuseTwins(job, other));
		JobLoop loop = new JobLoop(job, this.context, this.timer, scheduler);
		this.loops.add(loop);
		loop.whenComplete((never, cancelled) -> this.loops.remove(loop));
		this.observers.forEach((observer) -> observer.accept(job));
		loop.lookIn(Duration.ZERO);
		return loop;
	}

	/** Twins would share a record, and so only one of them would run each tick. */
	@SuppressWarnings("ReferenceEquality")
	private static void refuseTwins(Job job, Job other) {
		if (!idOf(job).equals(idOf(other))) {
			return;
		}
		String where = "@DistributedLock on " + job.definition.name() + ": ";
		if (job.definition.bean() != other.definition.bean()) {
			throw new Misconfiguration(where
					+ "two beans schedule it with the same key and schedule, so each tick would run on only one of them. "
					+ "Give each bean a key of its own, as with key = \"#root.target.name\", or set everyInstance = true",
					null);
		}
		if (!job.definition.initialDelay().equals(other.definition.initialDelay())) {
			throw new Misconfiguration(
					where + "two of its schedules differ only in their initial delay, which instances do not share. "
							+ "Use a cron expression, or set everyInstance = true",
					null);
		}
	}

	private static String idOf(Job job) {
		return job.lastSeen().record().name().id();
	}

	/** For a test: runs the job's next tick on this thread, and waits for its end. */
	public JobStatus runNextTick(List<JobDefinition> schedules) {
		Job job = schedules.stream()
			.map((definition) -> new Job(definition, this.context.records(), true))
			.min(Comparator.comparing((one) -> Objects.requireNonNull(one.dueTick(read(one)))))
			.orElseThrow();
		ScheduledCall call = new ScheduledCall(job, this.context);
		try {
			call.run();
		}
		finally {
			Waits.join(call.done);
		}
		return read(job).toStatus(true);
	}

	private static JobState read(Job job) {
		try {
			return job.read(job.lastSeen().record().name());
		}
		catch (LockUnavailableException outage) {
			return job.lastSeen();
		}
	}

	/** Whether the key only says that a job is running. */
	public static boolean isRunKey(String key) {
		return key.startsWith(JobName.RUN_KEY);
	}

	public List<Job> all() {
		return this.loops.stream().map((loop) -> loop.job).toList();
	}

	/** Tells the observer of each job that there is or will be. */
	public synchronized void observe(Consumer<Job> observer) {
		this.observers.add(observer);
		all().forEach(observer);
	}

	/** As {@link LockAdmin#jobs()}. */
	public List<JobStatus> statuses() {
		Set<String> here = all().stream().map(Jobs::idOf).collect(Collectors.toSet());
		return this.context.records()
			.readAll()
			.stream()
			.map((state) -> state.toStatus(here.contains(state.record().name().id())))
			.sorted(Comparator.comparing(JobStatus::method)
				.thenComparing(JobStatus::schedule)
				.thenComparing(JobStatus::key))
			.toList();
	}

	@Override
	public void start() {
		this.running = true;
		this.loops.forEach((loop) -> loop.lookIn(Duration.ZERO));
	}

	@Override
	public void stop() {
		this.running = false;
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

}
