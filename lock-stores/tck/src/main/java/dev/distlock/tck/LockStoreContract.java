package dev.distlock.tck;

import java.time.Duration;
import java.util.Map;
import java.util.UUID;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.record.CustomStore;
import dev.distlock.spi.LockStore;
import dev.distlock.tck.internal.FullStoreContract;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestClassOrder;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/**
 * Tests a {@link LockStore} against its contract, and then runs every kind of lock on it.
 * Extend it, and implement {@link #newStore()}.
 * <p>
 * Use a real server. It need not be empty: the tests use keys of their own, and delete
 * them afterwards.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
@Timeout(180)
public abstract class LockStoreContract {

	private final OpenStores stores = new OpenStores(this::newStore);

	/**
	 * Returns a new store, as one more instance of an application would have it. All must
	 * see the same records. It is called a few times, after your {@code @BeforeAll}
	 * methods.
	 * <p>
	 * A store that is {@link AutoCloseable} is closed when the tests are done with it,
	 * while others may still be in use.
	 */
	protected abstract LockStore newStore() throws Exception;

	@AfterEach
	void deleteRecords() throws Exception {
		this.stores.deleteRecords();
	}

	@AfterAll
	void closeStores() throws Exception {
		this.stores.closeAll();
	}

	@Nested
	@Order(1)
	class Records extends RecordContract {

		Records() throws Exception {
			super(LockStoreContract.this.stores.two());
		}

	}

	@Nested
	@Order(3)
	class Races extends RaceContract {

		Races() throws Exception {
			super(LockStoreContract.this.stores.two());
		}

	}

	@Nested
	@Order(2)
	class Time extends TimeContract {

		Time() throws Exception {
			super(LockStoreContract.this.stores);
		}

	}

	@Nested
	@Order(4)
	class OptionalMethods extends OptionalMethodContract {

		OptionalMethods() throws Exception {
			super(LockStoreContract.this.stores.two());
		}

	}

	@Nested
	@Order(5)
	class Locks extends FullStoreContract {

		private final LockStore records;

		Locks() throws Exception {
			Stores two = LockStoreContract.this.stores.two();
			// If the store cannot work at all, this says why.
			two.now();
			this.records = two.one();
		}

		@Override
		protected LockExecutor newStore() {
			Prefixes prefixes = new Prefixes(UUID.randomUUID() + ":", Map.of());
			return new CustomStore(this.records, prefixes, Duration.ofSeconds(20));
		}

	}

}
