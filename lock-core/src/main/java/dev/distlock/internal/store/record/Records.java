package dev.distlock.internal.store.record;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Versioned;

/** What several kinds of record have in common. */
final class Records {

	private Records() {
	}

	/** Returns the key's record, which gets this value and life if there is none. */
	static Versioned readOrInsert(LockStore store, String key, String value, long life) throws Exception {
		Versioned read = store.read(key);
		if (read == null) {
			store.insert(key, value, life);
			read = store.read(key);
		}
		if (read == null) {
			throw new Conflict(null);
		}
		return read;
	}

}
