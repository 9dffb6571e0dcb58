package dev.distlock.tck;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Replacement;
import dev.distlock.spi.LockStore.Versioned;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

import static dev.distlock.tck.Stores.LONG;
import static org.assertj.core.api.Assertions.assertThat;

/** What two instances see of each other's calls. */
abstract class RaceContract {

	private static final int ROUNDS = 50;

	private static final int RACERS = 8;

	private final ExecutorService threads = Executors.newFixedThreadPool(RACERS);

	private final Stores stores;

	RaceContract(Stores stores) {
		this.stores = stores;
	}

	@AfterEach
	void stopThreads() {
		this.threads.shutdownNow();
	}

	@Test
	void insertIsAtomic() throws Exception {
		for (int round = 0; round < ROUNDS; round++) {
			String key = Stores.newKey();
			List<Integer> winners = race((store, number) -> store.insert(key, "racer " + number, LONG));
			assertThat(winners).as("the racers whose insert of one key succeeded").hasSize(1);
			assertThat(this.stores.read(key).content().value()).isEqualTo("racer " + winners.get(0));
		}
	}

	@Test
	void replaceIsAtomic() throws Exception {
		assertExcludesAReplace((store, key, old) -> store.replace(key, old.version(), Stores.withValue(old, "rival")));
	}

	@Test
	void deleteIsAtomic() throws Exception {
		assertExcludesAReplace((store, key, old) -> store.delete(key, old.version()));
	}

	@Test
	void deleteIfEqualIsAtomic() throws Exception {
		assertExcludesAReplace((store, key, old) -> store.deleteIfEqual(key, old.content().value()));
	}

	@Test
	void extendIfEqualIsAtomic() throws Exception {
		assertExcludesAReplace((store, key, old) -> store.extendIfEqual(key, old.content().value(), 2 * LONG));
	}

	@Test
	void replaceAllIsAtomicForEachKey() throws Exception {
		assertExcludesAReplace((store, key, old) -> store
			.replaceAll(List.of(new Replacement(key, old.version(), Stores.withValue(old, "rival"))))
			.contains(key));
	}

	/** Half of the racers replace the record. If one succeeds, nobody else may. */
	private void assertExcludesAReplace(Write rival) throws Exception {
		for (int round = 0; round < ROUNDS; round++) {
			String key = Stores.newKey();
			Versioned old = this.stores.insert(key, "old", LONG);
			Content next = Stores.withValue(old, "next");
			List<Integer> winners = race((store, number) -> {
				return (number < RACERS / 2) ? store.replace(key, old.version(), next) : rival.apply(store, key, old);
			});
			if (winners.stream().anyMatch((number) -> number < RACERS / 2)) {
				assertThat(winners)
					.as("the racers whose write of one version succeeded, of which those below %d called replace",
							RACERS / 2)
					.hasSize(1);
				assertThat(this.stores.read(key).content()).isEqualTo(next);
			}
		}
	}

	/** One racer cleans up, while the others' records keep expiring and coming back. */
	@Test
	void cleanUpLeavesARecordThatIsReplacedMeanwhile() throws Exception {
		AtomicBoolean ended = new AtomicBoolean();
		List<Integer> robbed = race((store, number) -> {
			try {
				if (number > 0) {
					return losesALiveRecord(store, ended);
				}
				long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
				for (int round = 0; !ended.get() && (round < ROUNDS || System.nanoTime() - end < 0); round++) {
					Stores.cleanUp(store);
				}
				return false;
			}
			finally {
				ended.set(true);
			}
		});
		assertThat(robbed).as("the racers whose record deleteExpired deleted after it had been given a later expiry")
			.isEmpty();
	}

	private static boolean losesALiveRecord(LockStore store, AtomicBoolean ended) throws Exception {
		String key = Stores.newKey();
		boolean live = false;
		while (!ended.get()) {
			Versioned read = store.read(key);
			if (read == null && live) {
				return true;
			}
			if (read == null) {
				live = store.insert(key, "value", LONG);
				continue;
			}
			long expiry = live ? read.readAt() - LONG : read.readAt() + LONG;
			if (store.replace(key, read.version(), new Content("value", expiry - LONG, expiry))) {
				live = !live;
			}
		}
		return false;
	}

	@Test
	void readSeesTheOtherInstancesLastWrite() throws Exception {
		for (int round = 0; round < ROUNDS; round++) {
			LockStore writer = this.stores.either(round);
			LockStore reader = this.stores.either(round + 1);
			String key = Stores.newKey();
			assertReads(reader, key, null);
			assertThat(writer.insert(key, "inserted", LONG)).isTrue();
			Versioned inserted = assertReads(reader, key, "inserted");
			assertThat(writer.replace(key, inserted.version(), Stores.withValue(inserted, "replaced"))).isTrue();
			Versioned replaced = assertReads(reader, key, "replaced");
			assertThat(writer.delete(key, replaced.version())).isTrue();
			assertReads(reader, key, null);
		}
	}

	private static Versioned assertReads(LockStore reader, String key, String value) throws Exception {
		Versioned inBatch = reader.readAll(Set.of(key)).get(key);
		Versioned read = reader.read(key);
		assertThat((read != null) ? read.content().value() : null).as("a read just after another instance's write")
			.isEqualTo(value);
		if (inBatch != null) {
			assertThat(inBatch.content().value()).as("a readAll just after another instance's write").isEqualTo(value);
		}
		return read;
	}

	/** Starts all racers at once, and returns the numbers of those that yield true. */
	private List<Integer> race(Racer racer) throws Exception {
		CyclicBarrier start = new CyclicBarrier(RACERS);
		List<Future<Boolean>> results = this.threads
			.invokeAll(IntStream.range(0, RACERS).<Callable<Boolean>>mapToObj((number) -> () -> {
				start.await();
				return racer.run(this.stores.either(number), number);
			}).toList());
		List<Integer> winners = new ArrayList<>();
		for (int number = 0; number < RACERS; number++) {
			if (results.get(number).get()) {
				winners.add(number);
			}
		}
		return winners;
	}

	private interface Racer {

		boolean run(LockStore store, int number) throws Exception;

	}

	private interface Write {

		boolean apply(LockStore store, String key, Versioned old) throws Exception;

	}

}
