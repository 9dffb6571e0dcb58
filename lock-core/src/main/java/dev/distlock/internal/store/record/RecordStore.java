package dev.distlock.internal.store.record;

import java.time.Duration;
import java.util.List;

import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.StoreException;
import dev.distlock.spi.LockStore;
import org.jspecify.annotations.Nullable;

/**
 * The records of locks, and what is kept beside them. {@link PlainRecordStore} keeps all
 * of that in records too, while the SQL store has tables for it.
 * <p>
 * Methods behave as those of a {@link LockStore}. They may also throw a {@link Conflict},
 * or a {@link StoreException} whose kind says more about the outcome.
 */
public interface RecordStore {

	/** The most keys in one batch. */
	int MOST_IN_BATCH = 100;

	LockStore locks();

	/**
	 * Tells an instance, if it is {@linkplain Connector#listen listening}, that it can
	 * have the key now. It follows a write that stands, and so does not throw.
	 */
	default void wake(String instanceId, String key) {
	}

	/**
	 * Returns a number that is at least {@code least}, and above every earlier one for
	 * the key.
	 */
	long nextFencingToken(String key, long least) throws Exception;

	/** Replaces the author's report on the topic. */
	void writeReport(String topic, String author, String text, Duration life) throws Exception;

	/** Returns the topic's reports that have not expired. */
	List<Posting> readReports(String topic) throws Exception;

	/** As {@link JobStore#write}. */
	boolean writeJob(JobStore.Entry entry, Duration life) throws Exception;

	/** As {@link JobStore#read}. */
	JobStore.Listing readJobs(@Nullable String id) throws Exception;

	/** As {@link LockStore#deleteExpired}, for everything that is kept. */
	default @Nullable String deleteExpired(@Nullable String from) throws Exception {
		return locks().deleteExpired(from);
	}

	/** Changes no lock, and throws if a write would fail now. */
	void checkWritable() throws Exception;

	/** Something to do on a store. */
	@FunctionalInterface
	interface Task<T> {

		T run(RecordStore store) throws Exception;

	}

}
