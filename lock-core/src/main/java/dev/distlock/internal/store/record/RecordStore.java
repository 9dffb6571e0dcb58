package dev.distlock.internal.store.record;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one record for each key, and need know nothing of locks. Each method is atomic,
 * may block, and returns once its write is durable. Times are in microseconds on the
 * store's own clock.
 * <p>
 * Any exception means that the write may have happened, unless it is a {@link Conflict}
 * or a {@link StoreException} whose kind says otherwise.
 */
public interface RecordStore {

	/** The most keys in one call of {@link #readAll} or {@link #replaceAll}. */
	int MOST_IN_BATCH = 100;

	/** Returns the latest record, even if it has expired, or null if there is none. */
	@Nullable Versioned read(String key);

	/**
	 * Creates a record that is taken now, and expires after {@code life}.
	 * @return false if the key has a record already
	 */
	boolean insert(String key, Entries entries, Duration life);

	/** Replaces the record, or returns false if it no longer has that version. */
	boolean replace(String key, Object version, LockRecord next);

	/** Deletes the record, or returns false if it no longer has that version. */
	boolean delete(String key, Object version);

	/**
	 * An optional short cut, which saves a lone holder a read. If the record has exactly
	 * these entries and has not expired, makes it last at least {@code life} from now.
	 * @return false to have the record read and replaced as usual
	 */
	default boolean extendIfEqual(String key, Entries entries, Duration life) {
		return false;
	}

	/** As {@link #extendIfEqual}, but deletes the record. */
	default boolean deleteIfEqual(String key, Entries entries) {
		return false;
	}

	/**
	 * Optional. Reads several records at once. A key that is left out is read by itself.
	 */
	default Map<String, Versioned> readAll(Set<String> keys) {
		return Map.of();
	}

	/**
	 * Optional. Replaces each record that still has its version. Unlike the other methods
	 * it need be atomic only for each key, and should not wait for a record that is
	 * locked.
	 * @return the keys that are known to be replaced. Each of the others is read and
	 * replaced by itself
	 */
	default Set<String> replaceAll(List<Replacement> replacements) {
		return Set.of();
	}

	/**
	 * Optional. Tells an instance, if it is {@linkplain Connector#listen listening}, that
	 * it can have the key now. It follows a write that stands, and so does not throw.
	 */
	default void wake(String instanceId, String key) {
	}

	/**
	 * Returns a number that is at least {@code least}, and above every earlier one. The
	 * counter must therefore never be deleted.
	 */
	long nextFencingToken(long least);

	/** Replaces the author's report on the topic. */
	void writeReport(String topic, String author, String text, Duration life);

	/** Returns the topic's reports that have not expired. */
	List<Posting> readReports(String topic);

	/** As {@link JobStore#write}, among the topic's jobs. */
	boolean writeJob(String topic, JobStore.Entry entry, Duration life);

	/** As {@link JobStore#read}, among the topic's jobs. */
	JobStore.Listing readJobs(String topic, @Nullable String id);

	/**
	 * Takes one short step in deleting the records, reports and jobs that have expired.
	 * @param from what the last step returned, or null for the first
	 * @return where to go on, unless this was the last step
	 */
	Optional<Object> deleteExpired(@Nullable Object from);

	/** Changes nothing, and throws if a write would fail now. */
	void checkWritable();

	/**
	 * What is stored for a key.
	 *
	 * @param takenAt when the latest holder entered
	 * @param expiresAt when the last of the entries expires
	 */
	record LockRecord(Entries entries, long takenAt, long expiresAt) {
	}

	/**
	 * A record as it was read.
	 *
	 * @param version means something only to the store. It changes with every write that
	 * changes the record, and never recurs for the key, even after a deletion. A counter
	 * that started again would let a late write overwrite the next holder
	 * @param readAt the store's time at the read
	 */
	record Versioned(LockRecord record, Object version, long readAt) {
	}

	/** The arguments of one {@link RecordStore#replace}. */
	record Replacement(String key, Object version, LockRecord next) {
	}

	/** A concurrent write made a call fail with no effect. The command will run again. */
	final class Conflict extends RuntimeException {

		private static final long serialVersionUID = 1L;

		public Conflict(@Nullable Throwable cause) {
			super("Another write came first", cause, false, false);
		}

	}

}
