package dev.distlock.stores.custom;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;
import dev.distlock.tck.LockStoreContract;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

import static org.assertj.core.api.Assertions.assertThat;

/** The published tests fail for each mistake that would let two holders in. */
class PlantedFaultTests {

	@Test
	void insertThatIsNotAtomic() {
		assertFails("insertIsAtomic", new MapStore() {
			@Override
			public boolean insert(String key, String value, long life) {
				return !this.rows.containsKey(key) && afterARoundTrip(() -> this.rows.put(key, newRow(value, life)));
			}
		});
	}

	@Test
	void replaceThatIsNotAtomic() {
		assertFails("replaceIsAtomic", new MapStore() {
			@Override
			public boolean replace(String key, Object version, Content next) {
				return rowOf(key, version) != null
						&& afterARoundTrip(() -> this.rows.put(key, new Row(next, versionAfter(0))));
			}
		});
	}

	@Test
	void deleteThatIsNotAtomic() {
		assertFails("deleteIsAtomic", new MapStore() {
			@Override
			public boolean delete(String key, Object version) {
				return rowOf(key, version) != null && afterARoundTrip(() -> this.rows.remove(key));
			}
		});
	}

	@Test
	void cleanUpThatIsNotAtomic() {
		assertFails("cleanUpLeavesARecordThatIsReplacedMeanwhile", new MapStore() {
			@Override
			public String deleteExpired(String from) {
				this.rows.forEach((key, row) -> {
					if (row.content().expiresAt() <= now()) {
						afterARoundTrip(() -> this.rows.remove(key));
					}
				});
				return null;
			}
		});
	}

	private static boolean afterARoundTrip(Runnable write) {
		LockSupport.parkNanos(1_000_000);
		write.run();
		return true;
	}

	@Test
	@SuppressWarnings("JavaUtilDate")
	void expiryByTheClientsClock() {
		List<LongSupplier> clocks = List.of(() -> System.currentTimeMillis() * 1000,
				() -> ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()),
				() -> new GregorianCalendar().getTimeInMillis() * 1000, () -> new java.util.Date().getTime() * 1000);
		for (LongSupplier clock : clocks) {
			assertFails("instanceWhoseClockIsAheadStillGoesByTheServers", new MapStore() {
				@Override
				long now() {
					return clock.getAsLong();
				}
			});
		}
	}

	@Test
	void cleanUpByTheClientsClock() {
		assertFails("instanceWhoseClockIsAheadStillGoesByTheServers", new MapStore() {
			@Override
			public String deleteExpired(String from) {
				this.rows.values().removeIf((row) -> row.content().expiresAt() <= System.currentTimeMillis() * 1000);
				return null;
			}
		});
	}

	@Test
	void clockInWholeSeconds() {
		assertFails("eachReadHasTheTimeToTheMillisecond", new MapStore() {
			@Override
			long now() {
				return super.now() / 1_000_000 * 1_000_000;
			}
		});
	}

	@Test
	void recordsThatEndWithTheirWritersSession() {
		Map<String, MapStore.Row> server = new ConcurrentHashMap<>();
		class Session extends MapStore implements AutoCloseable {

			Session() {
				super(server);
			}

			@Override
			public void close() {
				this.rows.clear();
			}

		}
		assertFails("recordOutlastsTheClientThatWroteIt", Session::new);
	}

	@Test
	void keysComparedWithoutCase() {
		assertFails("keysThatLookAlikeHaveDifferentRecords", new MapStore() {
			@Override
			String stored(String key) {
				return key.toLowerCase(Locale.ROOT);
			}
		});
	}

	@Test
	void readFromAReplicaThatLags() {
		assertFails("readSeesTheOtherInstancesLastWrite", new MapStore() {
			private final Map<String, Row> replica = new ConcurrentHashMap<>();

			/**
			 * The replica has each new record at once, but later writes only after a
			 * read.
			 */
			@Override
			public Versioned read(String key) {
				Row latest = this.rows.get(key);
				Row stale = (latest != null) ? this.replica.put(key, latest) : this.replica.remove(key);
				Row row = (stale != null) ? stale : latest;
				return (row != null) ? new Versioned(row.content(), row.version(), now()) : null;
			}
		});
	}

	@Test
	void versionThatStartsAgainAfterADeletion() {
		assertFails("versionDoesNotStartAgainAfterADeletion", new MapStore() {
			@Override
			long versionAfter(long last) {
				return last + 1;
			}
		});
	}

	private static void assertFails(String test, LockStore broken) {
		assertFails(test, () -> broken);
	}

	private static void assertFails(String test, Supplier<LockStore> broken) {
		LockStore sound = new MapStore();
		assertThat(run(test, () -> sound).getTestsSucceededCount()).as("passes of the sound store").isOne();
		assertThat(run(test, broken).getFailures()).singleElement()
			.satisfies((failure) -> assertThat(failure.getException()).isInstanceOf(AssertionError.class));
	}

	private static TestExecutionSummary run(String test, Supplier<LockStore> stores) {
		Planted.stores = stores;
		PostDiscoveryFilter named = (found) -> FilterResult.includedIf(found.getDisplayName().equals(test + "()"));
		SummaryGeneratingListener results = new SummaryGeneratingListener();
		LauncherFactory.create()
			.execute(LauncherDiscoveryRequestBuilder.request()
				.selectors(DiscoverySelectors.selectClass(Planted.class))
				.filters(named)
				.build(), results);
		return results.getSummary();
	}

	/** Only the tests above run it. */
	static class Planted extends LockStoreContract {

		static Supplier<LockStore> stores;

		@Override
		protected LockStore newStore() {
			return stores.get();
		}

	}

}
