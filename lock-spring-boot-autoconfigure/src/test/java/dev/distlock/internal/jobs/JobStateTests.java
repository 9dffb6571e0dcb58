package dev.distlock.internal.jobs;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import dev.distlock.JobStatus.Outcome;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.Mode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;

/** What follows from a record, at times that no test could wait for. */
class JobStateTests {

	private static final Schedule NIGHTLY = Schedule.parse("cron 0 0 4 * * * UTC");

	private static final HoldId HOLDER = HoldId.of("shop 1", "0".repeat(32), 1, Mode.EXCLUSIVE);

	@ParameterizedTest
	@ValueSource(strings = { "cron 0 0 2 * * * Europe/Berlin", "cron * * 4 * * MON UTC",
			"cron 0 */7 * * * * America/Santiago", "cron 0 0 0 L * * Asia/Tokyo", "fixedRate PT17M" })
	void latestTickIsTheOneThatCountingFinds(String schedule) {
		Random random = new Random(1);
		Ticks ticks = Schedule.parse(schedule).after(Instant.EPOCH, Instant.EPOCH);
		for (int i = 0; i < 40; i++) {
			Instant after = at(1, "00:00").plusMillis(random.nextLong(Duration.ofDays(365).toMillis()));
			Instant until = after.plusMillis(random.nextLong(Duration.ofDays(12).toMillis()));
			Instant counted = Stream.iterate(ticks.next(after), (tick) -> !tick.isAfter(until), ticks::next)
				.reduce((earlier, later) -> later)
				.orElse(null);
			assertThat(ticks.latest(after, until)).as("%s to %s", after, until).isEqualTo(counted);
		}
	}

	@Test
	void latestOfMillionsOfTicksTakesFewSteps() {
		AtomicInteger steps = new AtomicInteger();
		Ticks seconds = Schedule.parse("cron * * * * * * UTC").after(Instant.EPOCH, Instant.EPOCH);
		Ticks counted = (time) -> {
			steps.incrementAndGet();
			return seconds.next(time);
		};
		assertThat(counted.latest(at(1, "00:00"), at(31, "00:00").plusMillis(500))).isEqualTo(at(31, "00:00"));
		assertThat(steps).hasValueLessThan(200);
	}

	@Test
	void twoInBerlinComesNeverOnOneNightAndTwiceOnAnother() {
		Ticks ticks = Schedule.parse("cron 0 0 2 * * * Europe/Berlin").after(Instant.EPOCH, Instant.EPOCH);
		assertThat(ticks.next(Instant.parse("2026-03-28T12:00:00Z"))).isEqualTo("2026-03-30T00:00:00Z");
		assertThat(ticks.next(Instant.parse("2026-10-25T00:00:00Z"))).isEqualTo("2026-10-25T01:00:00Z");
	}

	@Test
	void newJobHasMissedNothingAndLaterOnlyItsLatestTickIsCaughtUp() {
		JobRecord first = first(NIGHTLY, at(1, "12:00"));
		assertThat(state(first, at(2, "03:59"), false).tickToCatchUp()).isNull();
		assertThat(state(first, at(2, "04:00"), false).toStatus(true).missedTick()).isNull();
		JobState later = state(first, at(5, "12:00"), false);
		assertThat(later.toStatus(true).missedTick()).isEqualTo(at(5, "04:00"));
		assertThat(later.tickToCatchUp()).isEqualTo(at(5, "04:00"));

		JobRecord caughtUp = claim(later, at(5, "04:00")).ended(at(5, "12:01"), Outcome.SUCCEEDED);
		assertThat(state(caughtUp, at(5, "13:00"), false).tickToCatchUp()).isNull();
		assertThat(state(caughtUp, at(5, "13:00"), false).toStatus(true).missedTick()).isEqualTo(at(4, "04:00"));
	}

	@Test
	void runThatFailedIsNotCaughtUpButOneThatDiedIs() {
		JobRecord running = claim(state(first(NIGHTLY, at(1, "12:00")), at(2, "04:00"), false), at(2, "04:00"));
		assertThat(state(running, at(2, "05:00"), true).tickToCatchUp()).isNull();
		assertThat(state(running, at(2, "05:00"), false).tickToCatchUp()).isEqualTo(at(2, "04:00"));
		assertThat(state(running.ended(at(2, "04:01"), Outcome.FAILED), at(2, "05:00"), false).tickToCatchUp())
			.isNull();
	}

	@Test
	void claimOfALaterTickOutranksAllThatAnEarlierRunCanWrite() {
		JobRecord first = first(NIGHTLY, at(1, "12:00"));
		JobRecord earlier = claim(state(first, at(2, "04:00"), false), at(2, "04:00"));
		JobRecord rival = claim(state(first, at(2, "04:05"), false), at(2, "04:00"));
		JobRecord later = claim(state(first, at(3, "04:00"), false), at(3, "04:00"));
		assertThat(rival.version()).isEqualTo(earlier.version());
		assertThat(later.version()).isGreaterThan(earlier.ended(at(3, "05:00"), Outcome.SUCCEEDED).version());
	}

	@Test
	void longRunIsNotOverdueUntilItsNextTickAndAFailedOneIsAtOnce() {
		JobRecord running = claim(state(first(NIGHTLY, at(1, "12:00")), at(2, "04:00"), false), at(2, "04:00"));
		assertThat(state(running, at(2, "07:00"), true).overdue()).isZero();
		assertThat(state(running, at(3, "05:00"), true).overdue().toHours()).isOne();

		JobRecord failed = running.ended(at(2, "04:01"), Outcome.FAILED);
		assertThat(state(failed, at(2, "06:00"), false).overdue().toHours()).isEqualTo(2);
		JobRecord next = claim(state(failed, at(3, "04:00"), false), at(3, "04:00"));
		assertThat(state(next, at(3, "04:00"), true).overdue().toHours()).isEqualTo(24);
		assertThat(state(next.ended(at(3, "04:01"), Outcome.SUCCEEDED), at(4, "03:00"), false).overdue()).isZero();
	}

	@Test
	void fixedDelayMissesNothingDuringARunAndCountsFromItsEnd() {
		JobRecord running = claim(
				state(first(Schedule.parse("fixedDelay PT1H"), at(1, "11:00")), at(1, "12:00"), false), at(1, "12:00"));
		assertThat(state(running, at(1, "20:00"), true).toStatus(true).missedTick()).isNull();
		assertThat(state(running, at(1, "20:00"), true).overdue()).isNull();
		JobState ended = state(running.ended(at(1, "20:00"), Outcome.SUCCEEDED), at(9, "00:00"), false);
		assertThat(ended.ticks().latest(ended.busyUntil(), ended.now())).isEqualTo(at(1, "21:00"));
		assertThat(ended.missedBefore(at(9, "00:00"))).as("a tick that runs late").isNull();
	}

	@Test
	void recordWithAnyTextIsReadBackAlsoWithTheWordsOfALaterRelease() {
		JobName name = new JobName("id", "a b\n%", "ü+\f", "Shop$1.run", Schedule.parse("fixedRate PT1H"));
		JobRecord first = JobRecord.unstored(name, at(1, "00:00"), at(1, "00:00")).first();
		for (JobRecord record : List.of(first, claim(state(first, at(2, "04:00"), false), at(2, "04:00")))) {
			JobStore.Entry entry = record.toEntry();
			assertThat(entry.text()).matches("[ -~]+");
			assertThat(JobRecord.parse(entry)).isEqualTo(record);
			assertThat(JobRecord.parse(new JobStore.Entry("id", entry.version(), entry.text() + " more words")))
				.isEqualTo(record);
		}
	}

	private static JobRecord first(Schedule schedule, Instant origin) {
		return JobRecord.unstored(new JobName("id", "lock", "key", "method", schedule), origin, origin).first();
	}

	private static JobRecord claim(JobState state, Instant tick) {
		return state.record()
			.claiming(state.record().name(), new JobRecord.Run(tick, HOLDER, state.now(), null, Outcome.RUNNING),
					state.missedBefore(tick));
	}

	private static JobState state(JobRecord record, Instant now, boolean running) {
		return new JobState(record, record.name().schedule(), now, System.nanoTime(), running);
	}

	private static Instant at(int dayInJanuary, String time) {
		return Instant.parse("2026-01-%02dT%s:00Z".formatted(dayInJanuary, time));
	}

}
