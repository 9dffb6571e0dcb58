package dev.distlock.internal.observability.fleet;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import dev.distlock.FleetView;
import dev.distlock.LockMode;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Which reports make a deadlock. A wait is written "id waits-for held...". */
class CycleTests {

	private final StableWaits stableWaits = new StableWaits();

	@Test
	void waitCountsOnlyOnceItIsInAReportThatWasBegunAfterItWasSeen() {
		assertThat(LongStream.of(7, 7, 8, 8, 9)
			.mapToObj((round) -> cycle(blocked("1 b a", 0), blocked("2 a b", round)).size()))
			.containsExactly(0, 0, 0, 0, 2);
	}

	@Test
	void newWaitOfEitherThreadStartsAfresh() {
		for (int round = 0; round < 20; round += 2) {
			assertThat(cycle(blocked("1 b a", round), blocked("2" + round + " a b", round))).isEmpty();
		}
		for (int round = 20; round < 40; round += 2) {
			assertThat(cycle(blocked("1" + round + " b a", round), blocked("2 a b", round))).isEmpty();
		}
	}

	@Test
	void callersThatComeAndGoDoNotHideTheOnesThatStay() {
		assertThat(IntStream.range(0, 4)
			.mapToObj((round) -> cycle(blocked("1 b a", round), blocked("2 a b", round),
					blocked("3" + round + " a b", round))))
			.endsWith(Set.of("1", "2"));
	}

	@Test
	void thoseWhoOnlyWaitBehindACycleAreNoPartOfIt() {
		assertThat(lasting("1 b a", "2 a b", "0 a c", "3 c d")).containsOnly("1", "2");
		assertThat(lasting("0 a c", "1 b a", "2 a b")).isEmpty();
	}

	@Test
	void callerThatWaitsForItsOwnKeyIsACycle() {
		assertThat(lasting("1 a a")).containsOnly("1");
	}

	@Test
	void permitsAreACycleOnlyIfEveryHolderIsStuck() {
		assertThat(lasting("1 pool job", "2 job pool")).isEmpty();
		assertThat(lasting("1 pool job", "2 job pool", "3 free pool")).isEmpty();
		assertThat(lasting("1 pool job", "2 job pool", "3 job pool")).containsOnly("1", "2", "3");
	}

	private static Set<String> lasting(String... waits) {
		List<BlockedWait> all = Stream.of(waits).map((it) -> blocked(it, 0)).toList();
		return new WaitGraph(all).cycleThrough(all.get(0)).keySet();
	}

	/** Reads once more. The first wait is this instance's. */
	private Set<String> cycle(BlockedWait own, BlockedWait... others) {
		return new WaitGraph(this.stableWaits.lasting(List.of(own), List.of(others))).cycleThrough(own).keySet();
	}

	private static BlockedWait blocked(String text, long round) {
		List<String> words = List.of(text.split(" "));
		List<String> held = words.subList(2, words.size());
		return new BlockedWait(words.get(0), round, false, limitOf(words.get(1)),
				new FleetView.Entry(words.get(1), "", LockMode.EXCLUSIVE, "", "", Duration.ZERO, null, false, held),
				held.stream().map((key) -> new BlockedWait.HeldKey(key, words.get(0), limitOf(key))).toList());
	}

	private static int limitOf(String key) {
		return key.equals("pool") ? 2 : 1;
	}

}
