package dev.distlock.internal.observability;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;

import dev.distlock.internal.jobs.Job;
import dev.distlock.internal.jobs.Jobs;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import org.jspecify.annotations.Nullable;

/** Shows the jobs that this instance schedules. The meters' names and tags are API. */
public final class JobMeters {

	private final MeterRegistry registry;

	private final Jobs jobs;

	public JobMeters(MeterRegistry registry, Jobs jobs) {
		this.registry = registry;
		this.jobs = jobs;
	}

	/**
	 * Jobs that differ only in their keys share a gauge, which shows the worst of them.
	 */
	public void add(Job job) {
		register("distlock.job.since.success", job.labels(), Job::sinceSuccess);
		register("distlock.job.overdue", job.labels(), Job::overdue);
	}

	private void register(String name, Job.Labels labels, Function<Job, @Nullable Duration> time) {
		TimeGauge.builder(name, () -> longest(labels, time), TimeUnit.MILLISECONDS)
			.tags("lock", labels.lock(), "method", labels.method(), "schedule", labels.schedule())
			.register(this.registry);
	}

	private double longest(Job.Labels labels, Function<Job, @Nullable Duration> time) {
		return this.jobs.all()
			.stream()
			.filter((job) -> job.labels().equals(labels))
			.flatMap((job) -> Stream.ofNullable(time.apply(job)))
			.mapToDouble((known) -> (double) known.toMillis())
			.max()
			.orElse(Double.NaN);
	}

}
