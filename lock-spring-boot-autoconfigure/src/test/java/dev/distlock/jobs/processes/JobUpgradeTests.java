package dev.distlock.jobs.processes;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;

import dev.distlock.chaos.Versions;
import dev.distlock.jobs.processes.Note.Kind;
import dev.distlock.jobs.processes.Worker.OldRecipe;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import org.springframework.jdbc.core.JdbcTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A cron with {@code SKIP} and a minimum hold, on a release that knows nothing of jobs
 * and on today's code.
 */
@Slow
@EnabledIfSystemProperty(named = "chaos.released", matches = ".+", disabledReason = "It needs a released jar")
class JobUpgradeTests extends ProcessTestCase {

	private static final int RELEASED = 0;

	private static final int TODAY = 1;

	private static final long PERIOD = OldRecipe.PERIOD_SECONDS * 1000L;

	private Workers workers;

	@Test
	void onRedis() throws Exception {
		RedisServer redis = this.rig.own(new RedisServer());
		runSideBySide(redis.settings());
		Supplier<List<Object>> records = () -> redis.keysWithReports("*~r{*}jobs*")
			.stream()
			.<Object>map((key) -> redis
				.call((jedis) -> key.endsWith(":authors") ? jedis.zrangeWithScores(key, 0, -1) : jedis.hgetAll(key)))
			.toList();
		List<Object> before = records.get();
		assertThat(before).hasSize(2);

		runReleasedAlone();
		assertThat(records.get()).isEqualTo(before);
		assertNoTickRanTwice();
	}

	@ParameterizedTest
	@EnumSource(names = { "POSTGRESQL", "MARIADB" })
	void onSql(SqlServer.Product product) throws Exception {
		SqlDatabase database = SqlDatabase.on(product);
		JdbcTemplate jdbc = database.jdbc();
		runSideBySide(database.storeSettings());
		Supplier<List<Map<String, Object>>> records = () -> jdbc
			.queryForList("SELECT * FROM distlock_report WHERE topic LIKE '%jobs'");
		List<Map<String, Object>> before = records.get();
		assertThat(before).hasSize(1);

		// This row's end shows that the released instance has swept the table.
		jdbc.update("INSERT INTO distlock_report (topic, author, report, written_at, expires_at) "
				+ "VALUES ('expired', 'nobody', '', 0, 0)");
		runReleasedAlone();
		eventually().pollInterval(Duration.ofMillis(200))
			.until(() -> jdbc.queryForList("SELECT 1 FROM distlock_report WHERE topic = 'expired'").isEmpty());
		assertThat(records.get()).usingRecursiveComparison().isEqualTo(before);
		assertNoTickRanTwice();
	}

	/** Ends with only the released instance left. */
	private void runSideBySide(List<String> settings) throws Exception {
		Versions versions = Versions.fromSystemProperty();
		this.workers = this.rig
			.own(new Workers(this.directory, OldRecipe.class, settings, (number) -> Skew.NONE, versions));
		// As in a deploy, the released version runs first, and so creates the tables.
		for (int number : List.of(RELEASED, TODAY)) {
			this.workers.start(number);
			assertThat(Path.of(URI.create(this.workers.ask(number, "library")))).isEqualTo(versions.library(number));
		}
		for (int round = 0; round < 2; round++) {
			comeLate(RELEASED);
			comeLate(TODAY);
			this.workers.awaitRun();
		}

		this.workers.ask(RELEASED, "block");
		Note run = this.workers.pauseNextRun();
		awaitHold(RELEASED, run.instance() + "=job");
		awaitHold(RELEASED, run.instance() + "=~job:");
		this.workers.ask(TODAY, "go-on");
		this.workers.ask(RELEASED, "unblock");
		this.workers.stop(TODAY);
	}

	/**
	 * Lets it ask for the lock just after the other's run has ended, when only the
	 * minimum hold can turn it away. Repeats that if the machine was too slow.
	 */
	private void comeLate(int late) {
		eventually().pollInSameThread().until(() -> {
			this.workers.ask(late, "block");
			Note run = this.workers.awaitRun();
			this.workers.await(Kind.RUN, (call) -> call.from().equals(run.from()));
			this.workers.ask(late, "unblock");
			Note call = this.workers.await((note) -> Workers.numberOf(note) == late && note.from().isAfter(run.from())
					&& (note.kind() == Kind.EMPTY_CALL || note.kind() == Kind.RUN));
			return call.to().isBefore(tickOf(run).plusMillis(OldRecipe.HOLD_MILLIS));
		});
	}

	/** It still runs its job, and writes and reads the reports of the fleet view. */
	private void runReleasedAlone() throws Exception {
		Note run = this.workers.pauseNextRun();
		awaitHold(RELEASED, run.instance() + "=job");
		this.workers.ask(RELEASED, "go-on");
		this.workers.awaitRun();
	}

	private void awaitHold(int viewer, String hold) {
		eventually().pollInterval(Duration.ofMillis(100))
			.until(() -> this.workers.ask(viewer, "holds"), (holds) -> holds.contains(hold));
	}

	/** The recipe promises nothing for a call that is later than the minimum hold. */
	private void assertNoTickRanTwice() {
		List<Note> runs = this.workers.journal.all(Kind.START);
		Map<Instant, List<Note>> byTick = runs.stream()
			.filter((run) -> run.to().isBefore(tickOf(run).plusMillis(OldRecipe.HOLD_MILLIS)))
			.collect(Collectors.groupingBy(JobUpgradeTests::tickOf));
		Map<Integer, Long> byInstance = runs.stream()
			.collect(Collectors.groupingBy(Workers::numberOf, Collectors.counting()));
		System.out.printf("Jobs: %d ticks ran in time; the released jar had %d runs, and today's code %d%n",
				byTick.size(), byInstance.get(RELEASED), byInstance.get(TODAY));
		assertThat(byTick).allSatisfy((tick, its) -> assertThat(its).as("the runs of %s", tick).hasSize(1));
		assertThat(byInstance).containsOnlyKeys(RELEASED, TODAY);
	}

	/** Goes by the true time alone. Spring's own timer may fire a moment early. */
	private static Instant tickOf(Note run) {
		return Instant.ofEpochMilli((run.to().toEpochMilli() + 10) / PERIOD * PERIOD);
	}

}
