package dev.distlock.jobs.processes;

import java.time.Instant;
import java.util.List;

import dev.distlock.jobs.processes.Note.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import static org.assertj.core.api.Assertions.assertThat;

/** The checker finds each fault that it is there for, in ticks 1 to 3. */
class VerdictTests {

	@Test
	void passesOneRunForEachTick() {
		Verdict verdict = judge(run(1, 1010, null), run(2, 2900, null), run(3, 3010, null));
		assertThat(verdict.violations).isEmpty();
		assertThat(verdict.shareThatRan()).isOne();
	}

	@Test
	void findsATickThatRanTwice() {
		assertViolation("ran twice", run(1, 1010, null), run(2, 2010, null), run(2, 2500, null), run(3, 3010, null));
	}

	@Test
	void findsASecondRunThatPassesForTheNextTick() {
		assertViolation("not the latest tick", run(1, 1010, null), run(2, 1500, null), run(3, 3010, null));
	}

	@Test
	void findsASecondRunThatPassesForAnEarlierTick() {
		assertViolation("not the latest tick", run(1, 1010, null), run(2, 3005, null), run(3, 3010, null));
	}

	@Test
	void findsATickThatWasMissedAfterARunAndALeaseHadEnded() {
		assertViolation("for no reason", run(1, 1010, null), during(Kind.RUN, 1010, 1990),
				during(Kind.DEAD_LEASE, 0, 1990), during(Kind.EMPTY_CALL, 1990, 2010), run(3, 3010, 2));
	}

	@ParameterizedTest
	@EnumSource(names = { "RUN", "DEAD_LEASE", "STALL" })
	void excusesAMissedTick(Kind excuse) {
		Verdict verdict = judge(run(1, 1010, null), during(excuse, 1010, 2100), run(3, 3010, 2));
		assertThat(verdict.violations).isEmpty();
		assertThat(verdict.missed).containsOnlyKeys(excuse);
		assertThat(verdict.shareThatRan()).isEqualTo(2.0 / 3);
	}

	@Test
	void findsAMissedTickThatDoesNotShow() {
		assertViolation("should show", run(1, 1010, null), during(Kind.RUN, 1010, 2100), run(3, 3010, null));
		assertViolation("should show", run(1, 1010, null), during(Kind.RUN, 1010, 3100), run(4, 4010, null));
	}

	@Test
	void findsATickThatRanButShowsAsMissed() {
		assertViolation("should show", run(1, 1010, null), run(2, 2010, null), run(3, 3010, 2));
	}

	private static void assertViolation(String text, Note... notes) {
		assertThat(judge(notes).violations).singleElement().asString().contains(text);
	}

	private static Verdict judge(Note... notes) {
		return new Verdict(List.of(notes), Instant.ofEpochSecond(1), Instant.ofEpochSecond(3));
	}

	private static Note run(int tick, int millis, Integer missed) {
		return new Note(Kind.START, "0-0", Instant.ofEpochMilli(millis), Instant.ofEpochMilli(millis + 2),
				Instant.ofEpochSecond(tick), (missed != null) ? Instant.ofEpochSecond(missed) : null);
	}

	private static Note during(Kind kind, int fromMillis, int toMillis) {
		return new Note(kind, "0-0", Instant.ofEpochMilli(fromMillis), Instant.ofEpochMilli(toMillis));
	}

}
