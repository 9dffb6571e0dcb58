package dev.distlock.internal.jobs;

import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;

import dev.distlock.LockUnavailableException;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the records of jobs. A method that blocks throws
 * {@link LockUnavailableException} if the store gives no usable answer.
 */
final class JobRecords {

	private static final Duration SHORTEST_LIFE = Duration.ofDays(30);

	private static final Duration LONGEST_LIFE = Duration.ofDays(20 * 365);

	private static final long RETRY_PAUSE = TimeUnit.MILLISECONDS.toNanos(200);

	private final Inspector store;

	JobRecords(Inspector store) {
		this.store = store;
	}

	/**
	 * Reads one job, by this instance's schedule.
	 * @param unstored gives the record of a job that has none, at the store's time
	 */
	JobState read(JobName name, Function<Instant, JobRecord> unstored) {
		Reading reading = read(name.id());
		JobRecord record = reading.records().isEmpty() ? unstored.apply(reading.now()) : reading.records().get(0);
		return reading.stateOf(record, name.schedule());
	}

	List<JobState> readAll() {
		Reading reading = read(null);
		return reading.records().stream().map((record) -> reading.stateOf(record, record.name().schedule())).toList();
	}

	/**
	 * A run records its end before it releases its run key. So it has died only if its
	 * record is still the same after the key was seen without its hold.
	 */
	private Reading read(@Nullable String id) {
		JobStore.Listing listing = await(this.store.jobs().read(id));
		long nanoTime = System.nanoTime();
		List<JobRecord> records = parse(listing);
		Set<JobRecord> unheld = withoutHolder(records.stream().filter(JobRecord::isOpen).toList());
		if (!unheld.isEmpty()) {
			listing = await(this.store.jobs().read(id));
			nanoTime = System.nanoTime();
			records = parse(listing);
		}
		return new Reading(records, unheld, listing.now(), nanoTime);
	}

	private static List<JobRecord> parse(JobStore.Listing listing) {
		return listing.entries().stream().map(JobRecords::parse).toList();
	}

	private static JobRecord parse(JobStore.Entry entry) {
		try {
			return JobRecord.parse(entry);
		}
		catch (RuntimeException ex) {
			throw new LockUnavailableException("The record of job " + LogText.of(entry.id())
					+ " was written by something else. Delete it from the store", List.of(), ex);
		}
	}

	private Set<JobRecord> withoutHolder(List<JobRecord> open) {
		List<Snapshot> keys = inspect(open.stream().map((record) -> record.name().runKey()).toList());
		Set<JobRecord> unheld = new HashSet<>();
		for (int i = 0; i < open.size(); i++) {
			HoldId holder = Objects.requireNonNull(open.get(i).run()).holder();
			if (keys.get(i).holders().stream().noneMatch((hold) -> holder.equals(hold.id()))) {
				unheld.add(open.get(i));
			}
		}
		return unheld;
	}

	/** Whether each of the plan's keys has room for it at the moment. */
	boolean looksFree(LockPlan plan) {
		List<Snapshot> keys = inspect(plan.keys());
		return IntStream.range(0, keys.size())
			.allMatch((i) -> hasRoom(keys.get(i), plan.optionsOf(plan.keys().get(i)).policy().mode()));
	}

	private static boolean hasRoom(Snapshot key, Mode mode) {
		int holders = key.holders().size();
		return holders < mode.capacity() && key.holders()
			.stream()
			.allMatch((hold) -> hold.id() != null && holders < hold.id().mode().capacity());
	}

	private List<Snapshot> inspect(List<String> keys) {
		List<CompletableFuture<Snapshot>> asked = keys.stream().map(this.store::inspect).toList();
		return asked.stream().map(JobRecords::await).toList();
	}

	/**
	 * Yields whether the store has the record.
	 * @param patience for how long to repeat a write that fails
	 */
	CompletableFuture<Boolean> write(JobRecord record, Instant now, Duration patience) {
		return write(record.toEntry(), lifeOf(record, now), System.nanoTime() + patience.toNanos());
	}

	private CompletableFuture<Boolean> write(JobStore.Entry entry, Duration life, long deadline) {

		return this.store.jobs().write(entry, life).exceptionallyCompose((failure) -> {
			if (System.nanoTime() - deadline > 0 || StoreException.from(failure).kind() == StoreException.Kind.DENIED) {
				return CompletableFuture.failedFuture(failure);
			}
			return TimeLimits.completeAfter(RETRY_PAUSE, new CompletableFuture<>())
				.thenCompose((paused) -> write(entry, life, deadline));
		});
	}

	/** A record outlasts the next three ticks. */
	private static Duration lifeOf(JobRecord record, Instant now) {
		Ticks ticks = record.name().schedule().after(record.claimed(), now);
		Duration life = Duration.between(now, ticks.next(ticks.next(ticks.next(now)))).plus(SHORTEST_LIFE);
		return (life.compareTo(LONGEST_LIFE) < 0) ? life : LONGEST_LIFE;
	}

	static <T> T await(CompletableFuture<T> reply) {
		return StoreException.await(reply, "The records of scheduled jobs are unavailable.", List.of());
	}

	/**
	 * What one read has found.
	 *
	 * @param unheld the records whose runs were seen without their hold
	 */
	private record Reading(List<JobRecord> records, Set<JobRecord> unheld, Instant now, long nanoTime) {

		JobState stateOf(JobRecord record, Schedule schedule) {
			return new JobState(record, schedule, this.now, this.nanoTime,
					record.isOpen() && !this.unheld.contains(record));
		}

	}

}
