package dev.distlock.annotation;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

import dev.distlock.DistributedLock;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.SpringTestCase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.quartz.listeners.SchedulerListenerSupport;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.quartz.QuartzJobBean;
import org.springframework.scheduling.quartz.SchedulerFactoryBean;
import org.springframework.scheduling.quartz.SpringBeanJobFactory;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

/** Quartz has Spring create a job's bean for each run. */
@ExtendWith(OutputCaptureExtension.class)
class QuartzTests extends SpringTestCase {

	private final CompletableFuture<Object> outcome = new CompletableFuture<>();

	@Test
	void jobIsLockedUnderClassProxies(CapturedOutput log) throws Exception {
		assertThat(run(List.of())).isEqualTo("locked");
		assertThat(log).doesNotContain("passes no proxy");
	}

	@Test
	void jobIsRefusedUnderJdkProxies() throws Exception {
		assertThat(run(List.of("spring.aop.proxy-target-class=false"))).isInstanceOfSatisfying(Throwable.class,
				(refusal) -> assertThat(refusal).rootCause()
					.hasMessageContainingAll("Report.executeInternal", "JDK proxy", "proxy-target-class=true"));
	}

	/** Sets up the scheduler as Spring Boot does, and fires the job once. */
	private Object run(List<String> settings) throws Exception {
		Instance app = this.rig
			.own(new Instance(Rig.with(this.redis.settings(), settings.toArray(String[]::new)), (context) -> {
				context.registerBean(BypassTests.Witness.class,
						() -> () -> this.outcome.complete(isLocked("report") ? "locked" : "unlocked"));
				context.registerBean(SchedulerFactoryBean.class, () -> {
					SpringBeanJobFactory jobs = new SpringBeanJobFactory();
					jobs.setApplicationContext(context);
					SchedulerFactoryBean scheduler = new SchedulerFactoryBean();
					scheduler.setJobFactory(jobs);
					scheduler.setWaitForJobsToCompleteOnShutdown(true);
					scheduler.setSchedulerListeners(new SchedulerListenerSupport() {
						@Override
						public void schedulerError(String message, SchedulerException cause) {
							QuartzTests.this.outcome.complete(cause);
						}
					});
					return scheduler;
				});
			}))
			.warmedUp();
		app.bean(Scheduler.class)
			.scheduleJob(JobBuilder.newJob(Report.class).build(), TriggerBuilder.newTrigger().startNow().build());
		return this.outcome.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
	}

	static class Report extends QuartzJobBean {

		@Autowired
		BypassTests.Witness witness;

		@Override
		@DistributedLock(name = "report")
		protected void executeInternal(JobExecutionContext context) {
			this.witness.sees();
		}

	}

}
