package dev.distlock.tck;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

import static dev.distlock.tck.Stores.LONG;
import static org.assertj.core.api.Assertions.assertThat;

/** The server's clock, and how long records last by it. */
abstract class TimeContract {

	/** Allows for a clock that ticks each millisecond, and is being adjusted. */
	private static final long TOLERANCE = TimeUnit.MILLISECONDS.toMicros(3);

	/** Some servers delete what has expired only once a minute. */
	private static final Duration LONGEST_CLEAN_UP = Duration.ofSeconds(90);

	private final Stores stores;

	private final OpenStores open;

	private final String key = Stores.newKey();

	TimeContract(OpenStores open) throws Exception {
		this.stores = open.two();
		this.open = open;
	}

	@Test
	void insertedRecordLastsItsLifeFromTheServersTime() throws Exception {
		long life = LONG + 654_321;
		long before = this.stores.now();
		Versioned read = this.stores.insert(this.key, "value", life);
		assertThat(read.content().since()).as("since").isBetween(before - TOLERANCE, read.readAt() + TOLERANCE);
		assertThat(read.content().expiresAt() - life).as("expiresAt, less the life")
			.isBetween(before - TOLERANCE, read.readAt() + TOLERANCE);
	}

	@Test
	void eachReadHasTheTimeToTheMillisecond() throws Exception {
		this.stores.insert(this.key, "value", LONG);
		for (int round = 0; round < 5; round++) {
			long beforeFirst = monotonicMicros();
			long first = this.stores.read(this.key).readAt();
			long afterFirst = monotonicMicros();
			// The pause is what is measured, and is no round number of ticks.
			Thread.sleep(37);
			long beforeSecond = monotonicMicros();
			long second = this.stores.read(this.key).readAt();
			long afterSecond = monotonicMicros();
			assertThat(second - first).as("the microseconds between the readAt of two reads")
				.isBetween(beforeSecond - afterFirst - TOLERANCE, afterSecond - beforeFirst + TOLERANCE);
		}
	}

	@Test
	void instanceWhoseClockIsAheadStillGoesByTheServers() throws Exception {
		long life = TimeUnit.MINUTES.toMicros(FastClock.MINUTES_AHEAD) / 2;
		String held = Stores.newKey();
		long before = this.stores.insert(held, "held", life).readAt();
		Versioned seen = FastClock.call(this.open.type(), () -> this.open.onBriefStore((fast) -> {
			fast.insert(this.key, "value", life);
			fast.extendIfEqual(this.key, "value", life);
			Versioned read = fast.read(this.key);
			Stores.cleanUp(fast);
			return read;
		}));
		long after = this.stores.now() + TOLERANCE;
		String advice = ", while the JVM's clock is " + FastClock.MINUTES_AHEAD
				+ " minutes ahead. Take the time from the server";
		assertThat(seen).as("the record that was inserted" + advice).isNotNull();
		assertThat(seen.readAt()).as("readAt from read" + advice).isBetween(before - TOLERANCE, after);
		assertThat(seen.content().since()).as("since from insert" + advice).isBetween(before - TOLERANCE, after);
		assertThat(seen.content().expiresAt() - life)
			.as("expiresAt from insert or extendIfEqual, less the life" + advice)
			.isBetween(before - TOLERANCE, after);
		assertThat(this.stores.one().read(held)).as("a live record after deleteExpired" + advice).isNotNull();
	}

	@Test
	void recordOutlastsTheClientThatWroteIt() throws Exception {
		this.open.onBriefStore((store) -> store.insert(this.key, "value", LONG));
		assertThat(this.stores.one().read(this.key))
			.as("a live record, after its writer was closed. Do not tie records to a session")
			.isNotNull();
	}

	@Test
	void recordIsDeletedAfterItsExpiryAndNotBefore() throws Exception {
		long brief = TimeUnit.MILLISECONDS.toMicros(1900);
		String prolonged = Stores.newKey();
		long start = this.stores.now();
		this.stores.one().insert(prolonged, "brief", brief);
		Versioned old = this.stores.one().read(prolonged);
		Content lasting = new Content("lasting", start, start + TimeUnit.DAYS.toMicros(36_500));
		// On a slow machine, it may have expired already.
		boolean lasts = old != null && this.stores.one().replace(prolonged, old.version(), lasting);

		long inserted = this.stores.now();
		this.stores.one().insert(this.key, "brief", brief);
		Awaitility.await("an expired record is deleted, by the server or by deleteExpired with all its steps")
			.pollInSameThread()
			.pollInterval(Duration.ofMillis(20))
			.atMost(LONGEST_CLEAN_UP)
			.until(() -> {
				Stores.cleanUp(this.stores.other());
				return this.stores.other().read(this.key) == null;
			});
		assertThat(this.stores.now() + TOLERANCE).as("the time by which it was deleted")
			.isGreaterThan(inserted + brief);
		if (lasts) {
			assertThat(this.stores.one().read(prolonged)).as("a record that a replace has given a later expiry")
				.isNotNull();
		}
	}

	private static long monotonicMicros() {
		return TimeUnit.NANOSECONDS.toMicros(System.nanoTime());
	}

}
