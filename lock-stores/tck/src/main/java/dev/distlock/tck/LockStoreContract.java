package dev.distlock.tck;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.record.CustomStore;
import dev.distlock.spi.LockStore;
import dev.distlock.tck.internal.FullStoreContract;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/**
 * Tests a {@link LockStore} against its contract, and then runs every kind of lock on it.
 * Extend it, and implement {@link #newStore()}.
 * <p>
 * Use a real server that nothing else depends on. The tests use keys of their own, so it
 * need not be empty, but they leave some records behind.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(180)
public abstract class LockStoreContract {

	private final List<LockStore> opened = new ArrayList<>();

	/**
	 * Returns a new store, as one more instance of an application would have it. All must
	 * be on the same server. It is called a few times, after your {@code @BeforeAll}
	 * methods. A store that is {@link AutoCloseable} is closed after the last test.
	 */
	protected abstract LockStore newStore() throws Exception;

	private synchronized LockStore open() throws Exception {
		LockStore store = newStore();
		this.opened.add(store);
		return store;
	}

	private synchronized Stores twoStores() throws Exception {
		while (this.opened.size() < 2) {
			open();
		}
		return new Stores(this.opened.get(0), this.opened.get(1));
	}

	@AfterAll
	synchronized void closeStores() throws Exception {
		for (LockStore store : this.opened) {
			if (store instanceof AutoCloseable closeable) {
				closeable.close();
			}
		}
	}

	@Nested
	class Records extends RecordContract {

		Records() throws Exception {
			super(twoStores());
		}

	}

	@Nested
	class Races extends RaceContract {

		Races() throws Exception {
			super(twoStores());
		}

	}

	@Nested
	class Time extends TimeContract {

		Time() throws Exception {
			super(twoStores(), LockStoreContract.this::open);
		}

	}

	@Nested
	class OptionalMethods extends OptionalMethodContract {

		OptionalMethods() throws Exception {
			super(twoStores());
		}

	}

	@Nested
	class Locks extends FullStoreContract {

		private final LockStore records;

		Locks() throws Exception {
			this.records = twoStores().one();
		}

		@Override
		protected LockExecutor newStore() {
			Prefixes prefixes = new Prefixes(UUID.randomUUID() + ":", Map.of());
			return new CustomStore(this.records, prefixes, Duration.ofSeconds(20));
		}

	}

}
