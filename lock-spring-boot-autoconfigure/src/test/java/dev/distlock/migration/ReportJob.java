package dev.distlock.migration;

import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;

import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.annotation.Scheduled;

@Configuration
@EnableSchedulerLock(defaultLockAtMostFor = "10m")
public class ReportJob {

	private final Reports reports;

	public ReportJob(Reports reports) {
		this.reports = reports;
	}

	@Scheduled(cron = "0 0 2 * * *")
	@SchedulerLock(name = "report")
	public void run() {
		this.reports.write();
	}

}
