package dev.distlock.internal.store.redlock;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.memory.MemoryStore;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class MajorityJobStoreTests {

	private static final Duration LIFE = Duration.ofHours(1);

	private final List<JobStore> nodes = Stream.generate(() -> new MemoryStore(Map.of()).jobs()).limit(3).toList();

	private final JobStore majority = new MajorityJobStore(this.nodes);

	@Test
	void claimThatOnlyAMinorityAcceptsIsLost() {
		JobStore.Entry rival = new JobStore.Entry("job", 5, "rival");
		this.nodes.subList(1, 3).forEach((node) -> node.write(rival, LIFE).join());
		assertThat(this.majority.write(new JobStore.Entry("job", 5, "mine"), LIFE).join()).isFalse();
	}

	@Test
	void readFindsTheLatestRecordBesideANodeThatIsBehind() {
		JobStore.Entry latest = new JobStore.Entry("job", 6, "latest");
		this.nodes.get(0).write(new JobStore.Entry("job", 5, "old"), LIFE).join();
		this.nodes.subList(1, 3).forEach((node) -> node.write(latest, LIFE).join());
		assertThat(this.majority.read("job").join().entries()).containsExactly(latest);
	}

	@Test
	void oneFastClockDoesNotMoveTheTime() {
		JobStore fast = new JobStore() {

			@Override
			public CompletableFuture<Boolean> write(Entry entry, Duration life) {
				throw new UnsupportedOperationException();
			}

			@Override
			public CompletableFuture<Listing> read(String id) {
				return CompletableFuture.completedFuture(new Listing(Instant.now().plus(LIFE), List.of()));
			}

		};
		Instant time = new MajorityJobStore(List.of(fast, this.nodes.get(1), this.nodes.get(2))).read("job")
			.join()
			.now();
		assertThat(time).isBeforeOrEqualTo(Instant.now());
	}

}
