package dev.distlock.tck;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Replacement;
import dev.distlock.spi.LockStore.Versioned;
import org.junit.jupiter.api.Test;

import static dev.distlock.tck.Stores.LONG;
import static org.assertj.core.api.Assertions.assertThat;

/** Each of these methods may decline. What it says that it has done must be true. */
abstract class OptionalMethodContract {

	private static final int BATCH = 100;

	private final Stores stores;

	private final LockStore store;

	private final String key = Stores.newKey();

	OptionalMethodContract(Stores stores) {
		this.stores = stores;
		this.store = stores.one();
	}

	@Test
	void extendIfEqualLengthensALifeAndNeverShortensIt() throws Exception {
		Versioned old = this.stores.insert(this.key, "value", LONG);
		this.store.extendIfEqual(this.key, "value", LONG / 2);
		assertThat(this.stores.read(this.key).content()).as("after a shorter life was asked for")
			.isEqualTo(old.content());
		boolean extended = this.store.extendIfEqual(this.key, "value", 3 * LONG);
		Content next = this.stores.read(this.key).content();
		if (extended) {
			assertThat(next.value()).isEqualTo("value");
			assertThat(next.expiresAt() - 3 * LONG).as("expiresAt, less the life")
				.isBetween(old.readAt(), this.stores.now());
			assertThat(this.store.delete(this.key, old.version())).as("a delete with the version from before")
				.isFalse();
		}
		else {
			assertThat(next).isEqualTo(old.content());
		}
	}

	@Test
	void deleteIfEqualSaysWhetherItHasDeleted() throws Exception {
		this.stores.insert(this.key, "value", LONG);
		boolean deleted = this.store.deleteIfEqual(this.key, "value");
		assertThat(this.store.read(this.key) == null).as("the record is gone").isEqualTo(deleted);
	}

	@Test
	void recordWithAnotherValueIsNeitherExtendedNorDeleted() throws Exception {
		Versioned old = this.stores.insert(this.key, "value\nmore", LONG);
		for (String other : List.of("value", "VALUE\nmore", "value\nmore ", "%")) {
			assertDeclines(other);
		}
		assertThat(this.stores.read(this.key).content()).isEqualTo(old.content());
	}

	@Test
	void recordThatIsMissingOrExpiredIsNeitherExtendedNorDeleted() throws Exception {
		assertDeclines("value");
		this.stores.insertExpired(this.key, "value");
		assertDeclines("value");
	}

	private void assertDeclines(String value) throws Exception {
		assertThat(this.store.extendIfEqual(this.key, value, 2 * LONG)).as("extendIfEqual with '%s'", value).isFalse();
		assertThat(this.store.deleteIfEqual(this.key, value)).as("deleteIfEqual with '%s'", value).isFalse();
	}

	@Test
	void readAllGivesEachKeyItsOwnRecord() throws Exception {
		Map<String, Versioned> records = insertBatch();
		Set<String> asked = new HashSet<>(records.keySet());
		asked.remove(this.key + 0);
		asked.add(this.key + "missing");
		long before = this.stores.now();
		Map<String, Versioned> found = this.store.readAll(asked);
		long after = this.stores.now();
		assertThat(found).doesNotContainKeys(this.key + 0, this.key + "missing").allSatisfy((one, read) -> {
			assertThat(read.content()).isEqualTo(records.get(one).content());
			assertThat(read.readAt()).as("readAt").isBetween(before, after);
		});
		for (Map.Entry<String, Versioned> one : found.entrySet()) {
			assertThat(this.store.delete(one.getKey(), one.getValue().version())).as("a delete with its version")
				.isTrue();
		}
	}

	@Test
	void replaceAllWritesOnlyWhatIsUnchangedAndNamesOnlyWhatItHasWritten() throws Exception {
		Map<String, Versioned> records = insertBatch();
		String changed = this.key + 7;
		String deleted = this.key + 8;
		this.stores.replace(changed, records.get(changed), Stores.withValue(records.get(changed), "changed"));
		this.store.delete(deleted, records.get(deleted).version());
		assertThat(replaceAll(records)).doesNotContain(changed, deleted);
		assertThat(this.stores.read(changed).content().value()).isEqualTo("changed");
		assertThat(this.store.read(deleted)).as("the record of a deleted key").isNull();
	}

	@Test
	void replaceAllGivesEachRecordANewVersion() throws Exception {
		Map<String, Versioned> records = insertBatch();
		for (String written : replaceAll(records)) {
			assertThat(this.store.delete(written, records.get(written).version()))
				.as("a delete with the version from before")
				.isFalse();
		}
	}

	/** Returns the keys that the store has named, after checking their records. */
	private Set<String> replaceAll(Map<String, Versioned> records) throws Exception {
		List<Replacement> wanted = new ArrayList<>();
		records.forEach((one, old) -> wanted.add(new Replacement(one, old.version(), successorOf(old))));
		Set<String> written = this.store.replaceAll(wanted);
		for (String one : written) {
			assertThat(this.stores.read(one).content()).isEqualTo(successorOf(records.get(one)));
		}
		return written;
	}

	private static Content successorOf(Versioned old) {
		Content content = old.content();
		return new Content("after " + content.value(), content.since() + 1, content.expiresAt() + 1);
	}

	private Map<String, Versioned> insertBatch() throws Exception {
		Map<String, Versioned> records = new HashMap<>();
		for (int i = 0; i < BATCH; i++) {
			records.put(this.key + i, this.stores.insert(this.key + i, "value " + i, LONG));
		}
		return records;
	}

}
