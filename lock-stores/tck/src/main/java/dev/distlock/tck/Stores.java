package dev.distlock.tck;

import java.util.UUID;
import java.util.concurrent.TimeUnit;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;

import static org.assertj.core.api.Assertions.assertThat;

/** Two instances' stores on one server, and the steps that many tests take on them. */
record Stores(LockStore one, LockStore other) {

	/** A life that outlasts any test. */
	static final long LONG = TimeUnit.MINUTES.toMicros(10);

	private static final int MOST_CLEAN_UP_STEPS = 10_000;

	static String newKey() {
		return "tck:" + UUID.randomUUID();
	}

	LockStore either(int number) {
		return (number % 2 == 0) ? this.one : this.other;
	}

	/** Returns a record that must be there. */
	Versioned read(String key) throws Exception {
		Versioned read = this.one.read(key);
		assertThat(read).as("the record of a key that was written").isNotNull();
		return read;
	}

	Versioned insert(String key, String value, long life) throws Exception {
		assertThat(this.one.insert(key, value, life)).as("the insert of a key that has no record").isTrue();
		return read(key);
	}

	Versioned replace(String key, Versioned old, Content next) throws Exception {
		assertThat(this.one.replace(key, old.version(), next)).as("a replace with the latest version").isTrue();
		return read(key);
	}

	/**
	 * Leaves a record that has expired.
	 * @return null if the server has deleted it at once
	 */
	Versioned insertExpired(String key, String value) throws Exception {
		Versioned live = insert(key, value, LONG);
		Content expired = new Content(value, live.readAt() - 2 * LONG, live.readAt() - LONG);
		assertThat(this.one.replace(key, live.version(), expired)).as("a replace that comes too late to last").isTrue();
		return this.one.read(key);
	}

	/** Returns the server's time. */
	long now() throws Exception {
		return insert(newKey(), "clock", LONG).readAt();
	}

	static Content withValue(Versioned old, String value) {
		return new Content(value, old.content().since(), old.content().expiresAt());
	}

	/** Takes all the steps of one clean-up. */
	static void cleanUp(LockStore store) throws Exception {
		String from = store.deleteExpired(null);
		for (int steps = 1; from != null; steps++) {
			assertThat(steps).as("the steps of deleteExpired, which must end").isLessThan(MOST_CLEAN_UP_STEPS);
			from = store.deleteExpired(from);
		}
	}

}
