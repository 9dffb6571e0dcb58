package dev.distlock.jobs.processes;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;

import dev.distlock.DistributedLock;
import dev.distlock.LockAdmin;
import dev.distlock.LockTemplate;
import dev.distlock.OnBusy;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.SqlDatabase;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * The application in a child JVM, which has one scheduled method. With {@link OldRecipe},
 * it also runs on a released jar.
 */
final class Worker {

	private final Semaphore unblocked = new Semaphore(0);

	private final Instance instance;

	private final Witness witness;

	private Worker(Instance instance, Witness witness) {
		this.instance = instance;
		this.witness = witness;
	}

	/**
	 * Takes its name, its bean's class, the journal's directory, how far the process's
	 * clock is ahead, how far to put the scheduler's ahead of that, and then settings.
	 */
	public static void main(String[] arguments) throws Exception {
		Class<?> bean = Class.forName(arguments[1]);
		Witness witness = new Witness(new Journal(Path.of(arguments[2])), arguments[0],
				Clock.offset(Clock.systemUTC(), Duration.parse(arguments[3]).negated()));
		Scheduler scheduler = new Scheduler(witness);
		scheduler.setClock(Clock.offset(Clock.systemUTC(), Duration.parse(arguments[4])));
		List<String> settings = Rig.with(List.of(arguments).subList(5, arguments.length),
				"distributed-lock.instance-name=" + arguments[0], "spring.lifecycle.timeout-per-shutdown-phase=30s");
		Instance instance = new Instance(settings, (context) -> {
			if (settings.contains("distributed-lock.store=jdbc")) {
				context.register(SqlDatabase.Beans.class);
			}
			context.registerBean(Witness.class, () -> witness);
			context.registerBean("taskScheduler", Scheduler.class, () -> scheduler);
			context.register(Scheduling.class, bean);
			context.registerShutdownHook();
		});
		LockAdmin admin = instance.bean(LockAdmin.class);
		Rig.eventually().ignoreExceptions().until(() -> admin.inspect("any") != null);
		witness.watchForStalls(() -> admin.inspect("any"));
		Worker worker = new Worker(instance, witness);
		BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
		for (String line = input.readLine(); line != null; line = input.readLine()) {
			ChildJvm.answer(worker.obey(line));
		}
		Runtime.getRuntime().halt(0);
	}

	private Object obey(String order) {
		switch (order) {
			case "clock" -> {
				return Instant.now();
			}
			case "library" -> {
				return LockTemplate.class.getProtectionDomain().getCodeSource().getLocation();
			}
			case "holds" -> {
				return this.instance.bean(LockAdmin.class)
					.fleet()
					.holds()
					.stream()
					.map((hold) -> hold.instance() + "=" + hold.key())
					.collect(Collectors.joining(" "));
			}
			case "block" -> block();
			case "unblock" -> this.unblocked.release();
			case "go-on" -> this.witness.goOn();
			default -> throw new IllegalArgumentException(order);
		}
		return "done";
	}

	/** Returns once another task has the scheduler's only thread. */
	private void block() {
		CompletableFuture<Boolean> blocked = new CompletableFuture<>();
		this.instance.bean(Scheduler.class).execute(() -> {
			blocked.complete(true);
			this.unblocked.acquireUninterruptibly();
		});
		blocked.join();
	}

	@EnableScheduling
	static class Scheduling {

	}

	@SuppressWarnings("serial")
	static final class Scheduler extends ThreadPoolTaskScheduler {

		private final Witness witness;

		Scheduler(Witness witness) {
			this.witness = witness;
		}

		@Override
		public ScheduledFuture<?> schedule(Runnable task, Instant start) {
			return super.schedule(() -> this.witness.call(task), start);
		}

		@Override
		public ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
			return super.schedule(() -> this.witness.call(task), trigger);
		}

	}

	abstract static class Witnessed {

		@Autowired
		Witness witness;

		@Autowired
		LockAdmin admin;

	}

	static class Plain extends Witnessed {

		@Scheduled(cron = "${job.cron}")
		@DistributedLock(name = "job")
		public void run() {
			this.witness.work(this.admin);
		}

	}

	static class CatchingUp extends Witnessed {

		@Scheduled(cron = "${job.cron:}", fixedRateString = "${job.rate:}")
		@DistributedLock(name = "job", catchUp = true)
		public void run() {
			this.witness.work(this.admin);
		}

	}

	static class OnEveryInstance extends Witnessed {

		@Scheduled(cron = "${job.cron}")
		@DistributedLock(name = "job", everyInstance = true)
		public void run() {
			this.witness.work();
		}

	}

	static class OldRecipe extends Witnessed {

		static final int PERIOD_SECONDS = 2;

		static final int HOLD_MILLIS = 1500;

		@Scheduled(cron = "*/" + PERIOD_SECONDS + " * * * * *")
		@DistributedLock(name = "job", onBusy = OnBusy.SKIP, minHoldTime = HOLD_MILLIS + "ms")
		public void run() {
			this.witness.work();
		}

	}

}
