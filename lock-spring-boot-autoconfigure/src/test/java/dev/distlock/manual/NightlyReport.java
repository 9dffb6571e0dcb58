package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
public class NightlyReport {

	private final JdbcTemplate jdbc;

	public NightlyReport(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@Scheduled(cron = "0 0 4 * * *")
	@DistributedLock(name = "nightly-report")
	public void run() {
		this.jdbc.update("INSERT INTO report (total) SELECT SUM(balance) FROM account");
	}

}
