package dev.distlock.internal.store.record;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.support.Durations;
import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;
import org.jspecify.annotations.Nullable;

/**
 * Keeps fencing tokens, reports and jobs in records of a {@link LockStore}, beside the
 * locks. Their keys begin with a single {@code ~}, as no lock's stored key does, and are
 * part of the stored format.
 */
public class PlainRecordStore implements RecordStore {

	/** Keys share counters, which are never deleted, but not so few that they clash. */
	private static final int COUNTERS = 1024;

	private static final long COUNTER_LIFE = TimeUnit.MICROSECONDS.convert(Durations.FOR_EVER);

	private static final long TRIAL_LIFE = TimeUnit.MINUTES.toMicros(1);

	private final LockStore store;

	private final String prefix;

	private final RecordGroup jobs;

	public PlainRecordStore(LockStore store, String keyPrefix) {
		this.store = store;
		this.prefix = keyPrefix + "~";
		this.jobs = new RecordGroup(store, this.prefix + JobStore.TOPIC, JobStore.MOST_JOBS);
	}

	@Override
	public LockStore locks() {
		return this.store;
	}

	/** Tokens follow the clock, so they still rise after a store has lost its records. */
	@Override
	public long nextFencingToken(String key, long least) throws Exception {
		String counter = this.prefix + "fence:" + Math.floorMod(key.hashCode(), COUNTERS);
		Versioned last = Records.readOrInsert(this.store, counter, "0", COUNTER_LIFE);
		long now = last.readAt();
		long token = Math.max(Long.parseLong(last.content().value()) + 1, Math.max(now, least));
		Content next = new Content(Long.toString(token), now, now + COUNTER_LIFE);
		Conflict.unless(this.store.replace(counter, last.version(), next));
		return token;
	}

	@Override
	public void writeReport(String topic, String author, String text, Duration life) throws Exception {
		RecordGroup reports = reportsOn(topic);
		Versioned old = reports.read(author);
		if (!life.isZero()) {
			reports.write(author, old, text, life);
		}
		else if (old != null) {
			reports.delete(author, old);
		}
	}

	@Override
	public List<Posting> readReports(String topic) throws Exception {
		List<Posting> postings = new ArrayList<>();
		AtomicLong bytes = new AtomicLong();
		reportsOn(topic).forEach((author, read) -> {
			Content report = read.content();
			if (report.expiresAt() > read.readAt()) {
				boolean fits = bytes.addAndGet(report.value().length()) <= ReportStore.MOST_BYTES;
				Duration age = Duration.of(Math.max(0, read.readAt() - report.since()), ChronoUnit.MICROS);
				postings.add(new Posting(author, age, fits ? report.value() : ""));
			}
		});
		return postings;
	}

	private RecordGroup reportsOn(String topic) {
		return new RecordGroup(this.store, this.prefix + "reports:" + topic, ReportStore.MOST_REPORTS);
	}

	/** A record that is there already is written again, since a failover may undo it. */
	@Override
	public boolean writeJob(JobStore.Entry entry, Duration life) throws Exception {
		Versioned old = this.jobs.read(entry.id());
		JobStore.Entry stored = (old != null) ? jobOf(entry.id(), old) : null;
		if (stored != null && stored.version() >= entry.version() && !stored.equals(entry)) {
			return false;
		}
		this.jobs.write(entry.id(), old, entry.version() + " " + entry.text(), life);
		return true;
	}

	@Override
	public JobStore.Listing readJobs(@Nullable String id) throws Exception {
		List<JobStore.Entry> entries = new ArrayList<>();
		Versioned one = (id != null) ? this.jobs.read(id) : null;
		if (id == null) {
			this.jobs.forEach((name, read) -> entries.add(jobOf(name, read)));
		}
		else if (one != null) {
			entries.add(jobOf(id, one));
		}
		long now = (one != null) ? one.readAt() : this.jobs.now();
		return new JobStore.Listing(Instant.ofEpochMilli(TimeUnit.MICROSECONDS.toMillis(now)), entries);
	}

	private static JobStore.Entry jobOf(String id, Versioned read) {
		String[] words = read.content().value().split(" ", 2);
		return new JobStore.Entry(id, Long.parseLong(words[0]), words[1]);
	}

	/** If another instance's trial comes first, that shows just as much. */
	@Override
	public void checkWritable() throws Exception {
		String key = this.prefix + "trial";
		Versioned last = Records.readOrInsert(this.store, key, "trial", TRIAL_LIFE);
		this.store.replace(key, last.version(), new Content("trial", last.readAt(), last.readAt() + TRIAL_LIFE));
	}

}
