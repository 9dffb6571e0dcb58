package dev.distlock.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.chaos.Event.Kind;
import dev.distlock.chaos.Resource.Tally;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import static org.assertj.core.api.Assertions.assertThat;

class CheckerTests {

	private static final long MILLISECOND = 1_000_000;

	private final List<Event> events = new ArrayList<>();

	private final Map<String, Tally> tallies = new HashMap<>(Map.of("a", new Tally(2, 2)));

	@Test
	void leasesInTurnWithRisingTokensPass() {
		held("second", "a", 2, 21, 30);
		held("first", "a", 1, 10, 20);
		assertThat(check()).isEmpty();
	}

	@Test
	void everyLeaseThatBeginsWithinAnotherIsReported() {
		held("long", "a", 1, 10, 90);
		held("second", "a", 2, 20, 30);
		held("third", "a", 3, 80, 99);
		assertThat(check()).containsExactly("a: [long, second] hold it at once", "a: [long, third] hold it at once");
	}

	@Test
	void sharersAreCountedAgainstTheSmallestLimit() {
		held("reader", "a", 2, 10, 90, Event.READER);
		held("permit", "a", 1, 20, 50, 2);
		held("extra", "a", 3, 30, 40, Event.READER);
		held("writer", "a", 4, 60, 70);
		assertThat(check()).containsExactly("a: [reader, permit, extra] hold it at once",
				"a: [reader, writer] hold it at once");
	}

	@Test
	void leaseEndsWhenItLastVouchedRatherThanWhenItsLossIsNoticed() {
		held("frozen", "a", 1, 10, 20);
		held("second", "a", 2, 30, 40);
		this.events.add(new Event(50 * MILLISECOND, Kind.LOST, "frozen", "a", 1, 1));
		assertThat(check()).isEmpty();
	}

	@Test
	void keysAreIndependent() {
		this.tallies.put("b", new Tally(1, 1));
		held("first", "a", 2, 10, 30);
		held("second", "b", 1, 20, 40);
		assertThat(check()).isEmpty();
	}

	@Test
	void tokenThatRepeatsOrFallsIsReported() {
		held("first", "a", 5, 10, 20);
		held("second", "a", 5, 30, 40);
		held("third", "a", 4, 50, 60);
		assertThat(check()).containsExactly("a: second has token 5, after first had 5",
				"a: third has token 4, after second had 5");
	}

	@Test
	void lostUpdateIsReported() {
		held("first", "a", 1, 10, 20);
		held("second", "a", 2, 30, 40);
		this.tallies.put("a", new Tally(1, 2));
		assertThat(check()).containsExactly("a: 2 accepted increments add up to 1");
	}

	@Test
	void runWithoutProgressIsReported() {
		held("early", "a", 1, 1, 2);
		this.tallies.put("a", new Tally(0, 0));
		assertThat(check()).containsExactly("a: nothing was written", "a: nobody took it after the last fault");
	}

	@Test
	void unexpectedExceptionIsReported() {
		held("first", "a", 1, 10, 20);
		this.events.add(new Event(30 * MILLISECOND, Kind.CRASHED, "second", "a", 0, 1));
		assertThat(check()).containsExactly("a: second met an unexpected exception");
	}

	@Test
	void conflictIsAnAttemptThatTheOtherSidesHolderHadToKeepOut() {
		held("old#1", "a", 1, 10, 20, Event.READER);
		this.events.add(new Event(15 * MILLISECOND, Kind.ASKED, "new#writer", "a", 0, Event.WRITER));
		this.events.add(new Event(15 * MILLISECOND, Kind.ASKED, "new#reader", "a", 0, Event.READER));
		this.events.add(new Event(25 * MILLISECOND, Kind.ASKED, "new#late", "a", 0, Event.WRITER));
		this.events.add(new Event(15 * MILLISECOND, Kind.ASKED, "old#2", "a", 0, Event.WRITER));
		History history = new History(this.events, this.tallies, 0);
		assertThat(history.conflicts("new", "old")).isOne();
		assertThat(history.conflicts("old", "new")).isZero();
	}

	@Test
	void lineCutShortByAKillIsIgnored(@TempDir Path directory) throws IOException {
		Event whole = new Event(1, Kind.HELD, "first", "a", 77, 1);
		Path file = Files.writeString(directory.resolve("history"), whole.line() + "2 HELD first a 7");
		assertThat(History.read(List.of(file))).containsExactly(whole);
	}

	private void held(String attempt, String key, long token, long fromMillis, long toMillis) {
		held(attempt, key, token, fromMillis, toMillis, Event.WRITER);
	}

	private void held(String attempt, String key, long token, long fromMillis, long toMillis, int permits) {
		this.events.add(new Event(fromMillis * MILLISECOND, Kind.HELD, attempt, key, token, permits));
		this.events.add(new Event(toMillis * MILLISECOND, Kind.HELD, attempt, key, token, permits));
	}

	private List<String> check() {
		return Checker.check(new History(this.events, this.tallies, 5 * MILLISECOND));
	}

}
