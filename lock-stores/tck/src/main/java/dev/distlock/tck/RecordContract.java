package dev.distlock.tck;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;
import org.junit.jupiter.api.Test;

import static dev.distlock.tck.Stores.LONG;
import static org.assertj.core.api.Assertions.assertThat;

/** What each call does while no other is under way. */
abstract class RecordContract {

	/** Makes a key of 1,280 bytes, with two letters after it. */
	private static final String FILLER = "é".repeat(619);

	private final Stores stores;

	private final LockStore store;

	private final String key = Stores.newKey();

	RecordContract(Stores stores) {
		this.stores = stores;
		this.store = stores.other();
	}

	@Test
	void insertCreatesARecordOnlyIfThereIsNone() throws Exception {
		assertThat(this.store.read(this.key)).as("the record of a new key").isNull();
		Versioned first = this.stores.insert(this.key, "first", LONG);
		assertThat(first.content().value()).isEqualTo("first");
		assertThat(this.store.insert(this.key, "second", 2 * LONG)).as("a second insert").isFalse();
		assertThat(this.store.insert(this.key, "first", LONG)).as("a repeated insert").isFalse();
		assertThat(this.stores.read(this.key).content()).isEqualTo(first.content());
	}

	@Test
	void replaceKeepsTimesToTheMicrosecond() throws Exception {
		Versioned old = this.stores.insert(this.key, "old", LONG);
		long second = old.readAt() / 1_000_000 * 1_000_000;
		Content next = new Content("next", second - 123_457, second + TimeUnit.DAYS.toMicros(36_500) + 765_431);
		assertThat(this.stores.replace(this.key, old, next).content()).isEqualTo(next);
	}

	@Test
	void deletedRecordIsNeitherReplacedNorDeletedAgain() throws Exception {
		Versioned old = this.stores.insert(this.key, "old", LONG);
		assertThat(this.store.delete(this.key, this.store.read(this.key).version())).isTrue();
		assertOutdated(old);
		assertThat(this.store.read(this.key)).as("the record of a deleted key").isNull();
	}

	@Test
	void versionChangesWithTheValueAloneAndWithTheExpiryAlone() throws Exception {
		Versioned first = this.stores.insert(this.key, "value", LONG);
		Versioned second = this.stores.replace(this.key, first, Stores.withValue(first, "VALUE"));
		assertOutdated(first);
		Content longer = new Content("VALUE", second.content().since(), second.content().expiresAt() + 1);
		this.stores.replace(this.key, second, longer);
		assertOutdated(second);
		assertThat(this.stores.read(this.key).content()).isEqualTo(longer);
	}

	@Test
	void versionDoesNotStartAgainAfterADeletion() throws Exception {
		List<Versioned> earlier = new ArrayList<>();
		for (int holder = 0; holder < 3; holder++) {
			Versioned latest = this.stores.insert(this.key, "holder " + holder, LONG);
			for (int write = 0; write < 3; write++) {
				for (Versioned old : earlier) {
					assertOutdated(old);
				}
				earlier.add(latest);
				latest = this.stores.replace(this.key, latest, Stores.withValue(latest, holder + " wrote " + write));
			}
			assertThat(this.stores.one().delete(this.key, latest.version())).isTrue();
		}
	}

	@Test
	void keysThatLookAlikeHaveDifferentRecords() throws Exception {
		List<String> endings = List.of("", "e", "E", "é", "e\u0301", "e ", "e\n", "e\0", "e\0x", "e/", "e/x", "e%",
				"e_", "e*", "e.", "$e", "{e}", "'\"\\", "😀", "😁", "ß", "ss", FILLER + "aa", FILLER + "ab",
				FILLER + "aA");
		for (int i = 0; i < endings.size(); i++) {
			assertThat(this.store.insert(this.key + endings.get(i), "value " + i, LONG))
				.as("the insert of a key that differs from the others only in its ending '%s'", endings.get(i))
				.isTrue();
		}
		for (int i = 0; i < endings.size(); i++) {
			assertThat(this.stores.read(this.key + endings.get(i)).content().value()).isEqualTo("value " + i);
		}
	}

	@Test
	void valuesComeBackExactly() throws Exception {
		for (String value : List.of(" two\nlines \n", "$value", "007", "é😀\0'\"\\", "long\n".repeat(40_000))) {
			String newKey = Stores.newKey();
			Versioned inserted = this.stores.insert(newKey, value, LONG);
			assertThat(inserted.content().value()).isEqualTo(value);
			assertThat(
					this.stores.replace(newKey, inserted, Stores.withValue(inserted, value + value)).content().value())
				.isEqualTo(value + value);
		}
	}

	@Test
	void keyOfAnExpiredRecordCanBeTaken() throws Exception {
		Versioned expired = this.stores.insertExpired(this.key, "expired");
		Content next = new Content("next", this.stores.now(), this.stores.now() + LONG);
		boolean replaced = expired != null && this.stores.one().replace(this.key, expired.version(), next);
		// The server may have deleted the record meanwhile.
		assertThat(replaced || this.store.insert(this.key, "next", LONG)).as("replaced or inserted").isTrue();
		assertThat(this.stores.read(this.key).content().value()).isEqualTo("next");
	}

	private void assertOutdated(Versioned old) throws Exception {
		LockStore reader = this.stores.one();
		assertThat(reader.replace(this.key, old.version(), Stores.withValue(old, "late")))
			.as("a late replace, with the version of an earlier record")
			.isFalse();
		assertThat(reader.delete(this.key, old.version())).as("a late delete, with the version of an earlier record")
			.isFalse();
	}

}
