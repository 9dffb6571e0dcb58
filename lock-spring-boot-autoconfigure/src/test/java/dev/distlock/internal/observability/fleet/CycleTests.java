package dev.distlock.internal.observability.fleet;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import dev.distlock.FleetView;
import dev.distlock.LockMode;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Which reports make a deadlock. A wait is written "id waits-for held...". */
class CycleTests {

	private final Suspects suspects = new Suspects();

	@Test
	void cycleCountsOnlyOnceEveryWaitIsInAReportThatWasBegunAfterItWasSeen() {
		assertThat(confirm(blocked("1 b a", 0), blocked("2 a b", 7))).isEmpty();
		assertThat(confirm(blocked("1 b a", 5), blocked("2 a b", 7))).isEmpty();
		assertThat(confirm(blocked("1 b a", 6), blocked("2 a b", 8))).isEmpty();
		assertThat(confirm(blocked("1 b a", 7), blocked("2 a b", 9))).containsExactly(Set.of("1", "2"));
	}

	@Test
	void newWaitOfTheSameThreadStartsAfresh() {
		for (int round = 0; round < 20; round += 2) {
			assertThat(confirm(blocked("1 b a", round), blocked("2" + round + " a b", round))).isEmpty();
		}
	}

	@Test
	void onlyTheInstanceWithTheLeastIdReportsIt() {
		assertThat(lasting("2 b a", "1 a b")).isEmpty();
	}

	@Test
	void thoseWhoOnlyWaitBehindACycleAreNoPartOfIt() {
		assertThat(lasting("1 b a", "2 a b", "0 a c", "3 c d")).containsExactly(Set.of("1", "2"));
		assertThat(lasting("0 a c", "1 b a", "2 a b")).isEmpty();
	}

	@Test
	void callerThatWaitsForItsOwnKeyIsACycle() {
		assertThat(lasting("1 a a")).containsExactly(Set.of("1"));
	}

	@Test
	void permitsAreACycleOnlyIfEveryHolderIsStuck() {
		assertThat(lasting("1 pool job", "2 job pool")).isEmpty();
		assertThat(lasting("1 pool job", "2 job pool", "3 free pool")).isEmpty();
		assertThat(lasting("1 pool job", "2 job pool", "3 job pool")).containsExactly(Set.of("1", "2", "3"));
	}

	private List<Set<String>> lasting(String... waits) {
		confirm(Stream.of(waits).map((it) -> blocked(it, 0)).toArray(Blocked[]::new));
		return confirm(Stream.of(waits).map((it) -> blocked(it, 2)).toArray(Blocked[]::new));
	}

	/** The first is this instance's. */
	private List<Set<String>> confirm(Blocked... waits) {
		return this.suspects.confirm(List.of(waits[0]), List.of(waits).subList(1, waits.length))
			.stream()
			.map(Map::keySet)
			.toList();
	}

	private static Blocked blocked(String text, long round) {
		List<String> words = List.of(text.split(" "));
		List<String> held = words.subList(2, words.size());
		return new Blocked(words.get(0), round, limitOf(words.get(1)),
				new FleetView.Entry(words.get(1), "", LockMode.EXCLUSIVE, "", "", Duration.ZERO, null, false, held),
				held.stream().map((key) -> new Blocked.Share(key, words.get(0), limitOf(key))).toList());
	}

	private static int limitOf(String key) {
		return key.equals("pool") ? 2 : 1;
	}

}
