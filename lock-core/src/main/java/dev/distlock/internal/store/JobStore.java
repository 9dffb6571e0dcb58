package dev.distlock.internal.store;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import org.jspecify.annotations.Nullable;

/**
 * Keeps one record for each scheduled job, and knows nothing of what a record says. No
 * lock depends on it. Futures behave as in {@link LockExecutor}.
 */
public interface JobStore {

	/** The report topic under which the records are kept, as the stored format has it. */
	String TOPIC = "jobs";

	/** One read yields at most this many records: those that will last longest. */
	int MOST_JOBS = 1000;

	/**
	 * Stores a record unless the job has one of the same version or a later one. So a
	 * late command changes nothing, and of two records of one version only one is stored.
	 * @param life after which the store may delete the record
	 * @return whether the store has this very record, also by an earlier command
	 */
	CompletableFuture<Boolean> write(Entry entry, Duration life);

	/** Reads the record of one job, or with null those of all. */
	CompletableFuture<Listing> read(@Nullable String id);

	/**
	 * One job's record.
	 *
	 * @param id at most 64 letters and digits
	 * @param version positive, and below 2^53
	 * @param text one line of ASCII
	 */
	record Entry(String id, long version, String text) {
	}

	/**
	 * What a read has found.
	 *
	 * @param now the store's time, to the millisecond
	 */
	record Listing(Instant now, List<Entry> entries) {
	}

}
