package dev.distlock.internal.store.memory;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;

import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.record.Entries;
import dev.distlock.internal.store.record.LockState;
import dev.distlock.internal.store.record.RecordStore;
import org.jspecify.annotations.Nullable;

/** Keeps records in a map. Each is its own version, and is compared by identity. */
final class MemoryRecordStore implements RecordStore {

	private final Map<String, LockRecord> records = new HashMap<>();

	/** By topic and author. */
	private final Map<List<String>, Report> reports = new HashMap<>();

	/** By id. There is only one topic, since this store has no key prefix. */
	private final Map<String, Job> jobs = new HashMap<>();

	private long lastFencingToken;

	volatile boolean unavailable;

	@Override
	public synchronized @Nullable Versioned read(String key) {
		checkWritable();
		LockRecord record = this.records.get(key);
		return (record != null) ? new Versioned(record, record, now()) : null;
	}

	@Override
	public synchronized boolean insert(String key, Entries entries, Duration life) {
		checkWritable();
		return this.records.putIfAbsent(key, new LockRecord(entries, now(), after(life))) == null;
	}

	@Override
	public synchronized boolean replace(String key, Object version, LockRecord next) {
		return delete(key, version) && this.records.putIfAbsent(key, next) == null;
	}

	@Override
	@SuppressWarnings("ReferenceEquality")
	public synchronized boolean delete(String key, Object version) {
		return this.records.get(key) == version && this.records.remove(key) != null;
	}

	@Override
	public synchronized long nextFencingToken(long least) {
		checkWritable();
		this.lastFencingToken = Math.max(this.lastFencingToken + 1, least);
		return this.lastFencingToken;
	}

	@Override
	public synchronized void writeReport(String topic, String author, String text, Duration life) {
		this.reports.put(List.of(topic, author), new Report(topic, author, text, now(), after(life)));
	}

	@Override
	public synchronized List<Posting> readReports(String topic) {
		return this.reports.values()
			.stream()
			.filter((report) -> report.topic().equals(topic) && report.expiresAt() > now())
			.map((report) -> new Posting(report.author(), Duration.of(now() - report.writtenAt(), ChronoUnit.MICROS),
					report.text()))
			.toList();
	}

	@Override
	public synchronized boolean writeJob(String topic, JobStore.Entry entry, Duration life) {
		checkWritable();
		Job stored = this.jobs.merge(entry.id(), new Job(entry, after(life)),
				(old, next) -> (next.entry().version() > old.entry().version()) ? next : old);
		return stored.entry().equals(entry);
	}

	@Override
	public synchronized JobStore.Listing readJobs(String topic, @Nullable String id) {
		checkWritable();
		Stream<Job> found = (id != null) ? Stream.ofNullable(this.jobs.get(id)) : this.jobs.values().stream();
		return new JobStore.Listing(Instant.now().truncatedTo(ChronoUnit.MILLIS),
				found.sorted(Comparator.comparingLong(Job::expiresAt).reversed())
					.limit(JobStore.MOST_JOBS)
					.map(Job::entry)
					.toList());
	}

	synchronized void deleteJobs() {
		this.jobs.clear();
	}

	@Override
	public synchronized Optional<Object> deleteExpired(@Nullable Object from) {
		long now = now();
		this.records.values().removeIf((record) -> record.expiresAt() <= now);
		this.reports.values().removeIf((report) -> report.expiresAt() <= now);
		this.jobs.values().removeIf((job) -> job.expiresAt() <= now);
		return Optional.empty();
	}

	@Override
	public void checkWritable() {
		if (this.unavailable) {
			throw new StoreException(StoreException.Kind.NOT_RUN, "A test has made the locks unavailable", null);
		}
	}

	/** Changes a key for a test: on the calling thread, and even during an outage. */
	synchronized <T> T change(String key, Function<LockState, T> command) {
		LockState state = stateOf(key);
		T result = command.apply(state);
		this.records.compute(key, (same, old) -> state.toRecord());
		return result;
	}

	synchronized Set<String> heldKeys() {
		Set<String> keys = new TreeSet<>(this.records.keySet());
		keys.removeIf((key) -> stateOf(key).holderIds().isEmpty());
		return keys;
	}

	private LockState stateOf(String key) {
		LockRecord record = this.records.get(key);
		return (record != null) ? new LockState(new Versioned(record, record, now())) : LockState.free(now());
	}

	private static long now() {
		return TimeUnit.NANOSECONDS.toMicros(System.nanoTime());
	}

	private static long after(Duration time) {
		return now() + TimeUnit.MICROSECONDS.convert(time);
	}

	private record Report(String topic, String author, String text, long writtenAt, long expiresAt) {
	}

	private record Job(JobStore.Entry entry, long expiresAt) {
	}

}
