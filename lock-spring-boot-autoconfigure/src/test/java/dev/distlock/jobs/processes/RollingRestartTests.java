package dev.distlock.jobs.processes;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import org.junit.jupiter.api.Test;

import org.springframework.scheduling.annotation.Scheduled;

import static org.assertj.core.api.Assertions.assertThat;

/** Spring alone would start a period again, and run the job, at each start. */
class RollingRestartTests extends ProcessTestCase {

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final AtomicInteger runs = new AtomicInteger();

	@Test
	void anHourlyJobRunsOnceThroughARollingRestartOfThreeInstances() {
		Deque<Instance> fleet = new ArrayDeque<>(List.of(start(), start(), start()));
		JobStatus before = awaitJob(fleet.getFirst().bean(LockAdmin.class), ProcessTestCase::hasSucceeded);
		for (int i = 0; i < 3; i++) {
			fleet.removeFirst().close();
			fleet.addLast(start());
		}
		assertStaysAt(1, this.runs::get);
		assertThat(before.scheduledHere()).isTrue();
		assertThat(fleet).allSatisfy((it) -> assertThat(it.bean(LockAdmin.class).jobs()).containsExactly(before));
	}

	private Instance start() {
		return this.rig.own(new Instance(this.redis.settings(), (context) -> {
			context.registerBean(AtomicInteger.class, () -> this.runs);
			context.register(Worker.Scheduling.class, Hourly.class);
		})).warmedUp();
	}

	static class Hourly {

		private final AtomicInteger runs;

		Hourly(AtomicInteger runs) {
			this.runs = runs;
		}

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "hourly")
		public void run() {
			this.runs.incrementAndGet();
		}

	}

}
