package dev.distlock.jobs;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

import dev.distlock.JobStatus;
import dev.distlock.JobStatus.Outcome;
import dev.distlock.LockAdmin;
import dev.distlock.internal.store.memory.MemoryStore;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AfterEach;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.scheduling.annotation.EnableScheduling;

import static dev.distlock.support.Rig.eventually;

/** Instances with Boot's scheduler, on one store. */
abstract class JobTestCase {

	final Diary diary = new Diary();

	/** What has reached the schedulers' error handlers. */
	final Queue<Throwable> errors = new ConcurrentLinkedQueue<>();

	final MemoryStore store = newStore();

	final Rig rig = new Rig();

	private final List<Instance> instances = new ArrayList<>();

	MemoryStore newStore() {
		return new MemoryStore(Map.of());
	}

	Instance start(Class<?>... beans) {
		return start(List.of(), beans);
	}

	/** Keeps locks in memory, unless the settings name a server. */
	Instance start(List<String> settings, Class<?>... beans) {
		boolean hasServer = settings.stream()
			.anyMatch((setting) -> setting.matches("spring.data.redis.*|.*(store=|redlock).*"));
		List<String> usual = List.of("distributed-lock.instance-name=instance-" + this.instances.size(),
				"distributed-lock.command-timeout=10s");
		Instance instance = new Instance(Rig.with(usual, settings.toArray(String[]::new)), (context) -> {
			if (!hasServer) {
				context.registerBean(MemoryStore.class, () -> this.store);
			}
			context.registerBean(Diary.class, () -> this.diary);
			context.registerBean(ThreadPoolTaskSchedulerCustomizer.class,
					() -> (scheduler) -> scheduler.setErrorHandler(this.errors::add));
			Stream.of(beans).forEach(context::register);
			context.register(Scheduling.class);
		});
		this.instances.add(instance);
		return instance;
	}

	static JobStatus job(Instance instance) {
		return eventually().until(() -> instance.bean(LockAdmin.class).jobs(), (jobs) -> jobs.size() == 1).get(0);
	}

	static JobStatus awaitOutcome(Instance instance, Outcome outcome) {
		return eventually().until(() -> job(instance),
				(job) -> job.lastRun() != null && job.lastRun().outcome() == outcome);
	}

	/**
	 * Shows that nothing more runs. It is longer than the pause between two looks at a
	 * job.
	 */
	void assertRunsStayAt(int count) {
		eventually().during(Duration.ofMillis(1300))
			.failFast(() -> this.diary.runs.size() > count)
			.until(() -> this.diary.runs.size() == count);
	}

	@AfterEach
	void stopInstances() throws Exception {
		this.diary.resumed.complete(true);
		this.instances.forEach(Instance::close);
		this.rig.close();
	}

	@EnableScheduling
	@ImportAutoConfiguration({ TaskExecutionAutoConfiguration.class, TaskSchedulingAutoConfiguration.class })
	static class Scheduling {

	}

}
