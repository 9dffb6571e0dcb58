package dev.distlock.manual;

import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Docs;
import dev.distlock.support.SqlDatabase;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Scheduled;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** The examples of the page on jobs, as they are written there. */
class JobExampleTests {

	private final JdbcTemplate jdbc = SqlDatabase.create(Dialect.H2).jdbc();

	@BeforeEach
	void createTables() {
		this.jdbc.execute("""
				CREATE TABLE account (balance INT); CREATE TABLE report (total INT);
				CREATE TABLE invoice (sent BOOLEAN); INSERT INTO invoice VALUES (FALSE);
				CREATE TABLE price (cents INT); INSERT INTO price VALUES (7)""");
	}

	@Test
	void writesOneReportForEachTick() {
		try (InMemoryLocks locks = new InMemoryLocks()) {
			NightlyReport job = locks.proxy(new NightlyReport(this.jdbc));

			locks.runNextTick(job, "run");
			JobStatus status = locks.runNextTick(job, "run");

			assertThat(status.lastRun().outcome()).isEqualTo(JobStatus.Outcome.SUCCEEDED);
			assertThat(this.jdbc.queryForList("SELECT total FROM report")).hasSize(2);
		}
	}

	@Test
	void testSeesABusyLockAnOutageAndAFailure() {
		try (InMemoryLocks locks = new InMemoryLocks("distributed-lock.wait-time=0")) {
			NightlyReport job = locks.proxy(new NightlyReport(this.jdbc));
			locks.holdElsewhere("nightly-report");
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> locks.runNextTick(job, "run"));
			assertThat(locks.admin().jobs().get(0).missedTick()).isNotNull();

			locks.reset();
			assertThat(locks.admin().jobs()).isEmpty();
			this.jdbc.execute("DROP TABLE report");
			assertThatExceptionOfType(RuntimeException.class).isThrownBy(() -> locks.runNextTick(job, "run"))
				.withMessageContaining("report");
			assertThat(locks.admin().jobs().get(0).lastRun().outcome()).isEqualTo(JobStatus.Outcome.FAILED);

			locks.setUnavailable(true);
			assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> locks.runNextTick(job, "run"));
		}
	}

	@Test
	void invoicesAreAJobAndPricesAreNot() {
		try (InMemoryLocks locks = new InMemoryLocks()) {
			Chores chores = locks.proxy(new Chores(this.jdbc));
			locks.runNextTick(chores, "sendInvoices");
			assertThat(this.jdbc.queryForList("SELECT sent FROM invoice", Boolean.class)).containsExactly(true);

			assertThatIllegalArgumentException().isThrownBy(() -> locks.runNextTick(chores, "reloadPrices"))
				.withMessageContaining("has no job 'reloadPrices'");
			chores.reloadPrices();
			assertThat(chores.prices()).hasSize(1);
		}
	}

	@Test
	void answerHasTheFieldsOfTheApi() {
		List<String> shown = Pattern.compile("\"(\\w+)\":")
			.matcher(Docs.blocks("jobs.md", "json").get(0))
			.results()
			.map((field) -> field.group(1))
			.toList();
		assertThat(Stream.of(JobStatus.class, JobStatus.Run.class)
			.flatMap((type) -> Stream.of(type.getRecordComponents()))
			.map(RecordComponent::getName)).containsExactlyInAnyOrderElementsOf(shown);
	}

	static class Chores {

		private final JdbcTemplate jdbc;

		private volatile List<Map<String, Object>> prices;

		Chores(JdbcTemplate jdbc) {
			this.jdbc = jdbc;
		}

		@Scheduled(cron = "0 0 4 1 * *")
		@DistributedLock(name = "invoices", catchUp = true)
		public void sendInvoices() {
			this.jdbc.update("UPDATE invoice SET sent = TRUE WHERE NOT sent");
		}

		@Scheduled(fixedDelayString = "10m")
		@DistributedLock(name = "price-feed", everyInstance = true, waitTime = "1m")
		public void reloadPrices() {
			this.prices = this.jdbc.queryForList("SELECT * FROM price");
		}

		List<Map<String, Object>> prices() {
			return this.prices;
		}

	}

}
