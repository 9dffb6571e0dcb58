package dev.distlock.spi;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

import org.jspecify.annotations.Nullable;

/**
 * Keeps one versioned record for each key. A bean of this type becomes the store of all
 * locks. It need know nothing of them: the library builds waiting, renewal, readers,
 * permits, fencing tokens, hand-overs and scheduled jobs on the five abstract methods. To
 * test a store, extend {@code LockStoreContract} from {@code lock-store-tck}.
 *
 * <h2>Keys and values</h2>
 * <p>
 * Both are any Unicode text, also with line breaks and NUL, and never empty. Keep them
 * exactly. Two keys that differ in any way, even in case, accents or trailing spaces,
 * have different records. A key has at most 1,025 bytes in UTF-8, after the
 * {@code key-prefix}. A value usually has about 100 bytes, and a few hundred KB if 1,000
 * share a lock.
 *
 * <h2>Atomicity</h2>
 * <p>
 * A write checks its condition and makes its change in one step on the server, for all
 * instances of the application. It returns true only once a restart or a failover can no
 * longer undo it.
 * <p>
 * A read sees every write that has returned, so it goes to the server that takes the
 * writes, and never to a cache or a replica that may lag. It need not wait for a
 * majority: the library counts a lock as held only after a write.
 *
 * <h2>The clock</h2>
 * <p>
 * Times are microseconds since 1970 in UTC, and lives are microseconds too. Take the time
 * from the server's clock, and never from this JVM's: an instance whose clock was ahead
 * would take locks that are still held. The clock must tick at least every millisecond.
 * Keep the times that you are given exactly, without rounding.
 * <p>
 * An expired record is still a record. It may be deleted at any moment after its expiry,
 * and never before. Until then, the abstract methods treat it as any other. Fencing
 * tokens are counted in records that last for a century, so a store must not evict
 * records to make room, nor tie them to the session of the client that wrote them.
 *
 * <h2>Exceptions, and repeated and late calls</h2>
 * <p>
 * An exception means that the outcome is unknown: the write may have happened, or may
 * happen later. The library never counts a lock as held on such an answer. It asks again,
 * cleans up, or gives the caller a {@code LockUnavailableException}. So any call may be
 * repeated, and may reach the server long after later ones. Versions make that harmless.
 * <p>
 * False means that the call has changed nothing. Do not repeat a write after a lost
 * reply, unless the server recognizes the repeat: it would answer false for a write that
 * has happened. Throw instead.
 *
 * <h2>Threads</h2>
 * <p>
 * Up to 32 of the library's own threads call a store at once. None of them has a caller's
 * transaction or thread-locals. A method may block, but should give up just before
 * {@code command-timeout}. The library stops waiting then, but does not interrupt the
 * call, and while all its threads hang, locks are unavailable.
 */
public interface LockStore {

	/** Returns the key's record, even if it has expired, or null if there is none. */
	@Nullable Versioned read(String key) throws Exception;

	/**
	 * Creates a record, unless the key has one. Its {@link Content#since()} is the
	 * server's time now, and it expires {@code life} after that.
	 * @return whether it has created the record
	 */
	boolean insert(String key, String value, long life) throws Exception;

	/**
	 * Replaces the key's record, if there is one and it still has that version.
	 * @param version what an earlier read of this key gave
	 * @param next may have expired already
	 * @return whether it has replaced the record
	 */
	boolean replace(String key, Object version, Content next) throws Exception;

	/**
	 * Deletes the key's record, if it still has that version.
	 * @return whether it has deleted the record
	 */
	boolean delete(String key, Object version) throws Exception;

	/**
	 * Deletes records that have expired, as those of crashed holders. The check and the
	 * deletion must be one step, since a record may be replaced at any moment. Each
	 * instance calls it every few seconds. It need do nothing if the server expires
	 * records itself.
	 * @param from null, or what the last call returned
	 * @return null if it is done. To work in short steps, return where to go on instead
	 */
	@Nullable String deleteExpired(@Nullable String from) throws Exception;

	/**
	 * Optional, and saves a read when a lock is renewed. If the record has exactly this
	 * value and has not expired, makes it last at least {@code life} from now. It never
	 * shortens the record's life, and a new expiry needs a new version.
	 * @return false to have the record read and replaced instead
	 */
	default boolean extendIfEqual(String key, String value, long life) throws Exception {
		return false;
	}

	/**
	 * Optional, and saves a read when a lock is released. Deletes the record if it has
	 * exactly this value and has not expired.
	 * @return false to have the record read and deleted instead
	 */
	default boolean deleteIfEqual(String key, String value) throws Exception {
		return false;
	}

	/**
	 * Optional, for applications that hold or await thousands of keys. Reads up to 100
	 * records, each as {@link #read} would. A key that is left out is read by itself.
	 */
	default Map<String, Versioned> readAll(Set<String> keys) throws Exception {
		return Map.of();
	}

	/**
	 * Optional, together with {@link #readAll}. Replaces up to 100 records, each as
	 * {@link #replace} would. It need be atomic only for each key.
	 * @return the keys that are known to be replaced. Any of the others may have been
	 * replaced too, and each is read and replaced by itself
	 */
	default Set<String> replaceAll(List<Replacement> replacements) throws Exception {
		return Set.of();
	}

	/**
	 * Optional. Whether a call has thrown this because the server is out of reach, and
	 * not because it is busy or has refused something. Only during such an outage do
	 * callers fail without waiting, and does a method with
	 * {@code onUnavailable = PROCEED} run without its lock.
	 */
	default boolean isOutage(Exception failure) {
		return false;
	}

	/**
	 * What a record holds.
	 *
	 * @param value means something only to the library
	 * @param since a time that the library keeps with the value
	 * @param expiresAt the record has expired once the server's time has reached it
	 */
	record Content(String value, long since, long expiresAt) {

		public Content {
			if (Objects.requireNonNull(value, "A record has no value").isEmpty()) {
				throw new IllegalArgumentException("A record has an empty value");
			}
			checkTime("expiresAt", expiresAt);
		}

	}

	/**
	 * A record as it was read.
	 *
	 * @param version means something only to the store. Two records of a key that differ
	 * in value or expiry never have the same version, even with a deletion between them.
	 * A random UUID for each write will do, and so will the value and the expiry
	 * themselves. A counter that starts again for a new record will not: a late write
	 * would overwrite the next holder
	 * @param readAt the server's time at any moment during the read
	 */
	record Versioned(Content content, Object version, long readAt) {

		public Versioned {
			Objects.requireNonNull(content, "A record has no content");
			Objects.requireNonNull(version, "A record has no version");
			checkTime("readAt", readAt);
		}

	}

	/** The arguments of one {@link LockStore#replace}. */
	record Replacement(String key, Object version, Content next) {
	}

	/** A time in another unit would make a held lock look as if it had expired. */
	private static void checkTime(String name, long time) {
		long year2001 = 1_000_000_000_000_000L;
		long year2286 = 10_000_000_000_000_000L;
		if (time < year2001 || time > year2286) {
			throw new IllegalArgumentException(name + " must be in microseconds since 1970, but is " + time);
		}
	}

}
