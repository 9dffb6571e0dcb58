package dev.distlock.lifecycle;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnBusy;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import dev.distlock.support.Puppet;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SpringTestCase;
import org.aspectj.lang.annotation.AfterReturning;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;

import org.springframework.context.SmartLifecycle;
import org.springframework.core.annotation.Order;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Scheduled jobs and shutdown. */
class LifecycleTests extends SpringTestCase {

	private static final LockRequest PATIENT_JOB = LockRequest.of("job").waitTime(Duration.ofHours(1));

	@Test
	void shortJobRunsOncePerTickThoughAnInstanceFiresLate() {
		AtomicInteger runs = new AtomicInteger();
		for (String delay : List.of("0s", "0s", "1s")) {
			Instance instance = this.rig
				.own(new Instance(Rig.with(this.redis.settings(), "delay=" + delay), (context) -> {
					context.registerBean(AtomicInteger.class, () -> runs);
					context.register(Job.class, Ticks.class);
				}));
			eventually().until(() -> instance.bean(Ticks.class).fired);
		}
		assertThat(runs).hasValue(1);
	}

	@Test
	void waiterFailsAndRunningWorkFinishesUnderItsLock() throws Exception {
		Instance app = start(
				List.of("spring.lifecycle.timeout-per-shutdown-phase=40s", "distributed-lock.lease-time=1500ms"));
		Lease running = app.locks().acquire("job");
		CompletableFuture<Lease> waiter = app.locks().acquireAsync(PATIENT_JOB);
		Future<?> closing = CompletableFuture.runAsync(app::close);
		assertThat(waiter).failsWithin(Duration.ofSeconds(20))
			.withThrowableThat()
			.withCauseInstanceOf(LockUnavailableException.class);
		assertThat(rival().tryAcquire("job", Duration.ofSeconds(2))).isEmpty();
		assertThat(closing).isNotDone();
		running.close();
		assertThat(isLocked("job")).isFalse();
		closing.get();
	}

	/** Together they take longer than a key that does not come free is waited for. */
	@Test
	void requestsThatAServerDrainsAllGetTheirTurn() {
		Instance app = start(List.of("spring.lifecycle.timeout-per-shutdown-phase=2400ms"), Server.class);
		Executor slowly = CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS);
		CompletableFuture<?> requests = CompletableFuture.allOf(Stream
			.generate(() -> app.locks()
				.executeAsync(PATIENT_JOB, (lease) -> CompletableFuture.supplyAsync(lease::keys, slowly)))
			.limit(100)
			.toArray(CompletableFuture[]::new));
		app.bean(Server.class).request = requests;
		app.close();
		assertThat(requests).isCompleted();
	}

	@Test
	void serverIsNotKeptFromStoppingByAKeyThatDoesNotComeFree() {
		Instance app = start(Server.class);
		try (Lease ignored = rival().acquire("job")) {
			CompletableFuture<Lease> waiter = app.locks().acquireAsync(PATIENT_JOB);
			app.bean(Server.class).request = waiter;
			assertThat(CompletableFuture.runAsync(app::close)).succeedsWithin(Duration.ofSeconds(10));
			assertThat(waiter).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("shutting down");
		}
	}

	@Test
	void leaseThatOutlastsTheShutdownDoesNotKeepTheContextInMemory() {
		WeakReference<?> context = closedUnderALease();
		eventually().atMost(Duration.ofSeconds(10)).pollInterval(Duration.ofMillis(200)).until(() -> {
			ManagementFactory.getMemoryMXBean().gc();
			return context.get() == null;
		});
	}

	private WeakReference<?> closedUnderALease() {
		try (Instance app = new Instance(Rig.with(this.redis.settings(), "distributed-lock.store=memory"),
				(context) -> {
				})) {
			app.locks().acquire("job");
			return new WeakReference<>(app.context());
		}
	}

	@Test
	void workThatOutlastsTheShutdownIsToldAndItsKeyIsLeftToExpire() {
		Instance app = start();
		Lease running = app.locks().acquire("job");
		CompletableFuture<Boolean> told = new CompletableFuture<>();
		running.onLost(() -> told.complete(true));
		app.close();
		assertThat(told).succeedsWithin(PATIENCE);
		assertThat(isLocked("job")).isTrue();
		assertThatExceptionOfType(LockLostException.class).isThrownBy(running::close)
			.withMessageContaining("shut down");
	}

	/** The JVM may exit next, and the thread that logs is a daemon. */
	@Test
	void shutdownWaitsForWarningsToBeWritten() {
		Instance app = start();
		Thread closer = Thread.currentThread();
		AtomicBoolean written = new AtomicBoolean();
		app.bean(LockEngine.class).log().warn("were slow to log", () -> {
			eventually().until(() -> Stream.of(closer.getStackTrace())
				.anyMatch((frame) -> frame.getClassName().equals(RateLimitedLog.class.getName())
						&& !frame.getMethodName().equals("warn")));
			written.set(true);
		});
		app.close();
		assertThat(written).isTrue();
	}

	@Test
	@Slow
	void holderCanExitTheJvm() throws Exception {
		ChildJvm job = this.rig.own(Puppet.start(this.redis, "spring.lifecycle.timeout-per-shutdown-phase=10m"));
		assertThat(job.ask("exit job")).isEqualTo("closed");
	}

	@Test
	void shutdownDoesNotWaitForTheHolderThatAskedForItButForAllOthers() {
		Instance app = start(List.of("spring.lifecycle.timeout-per-shutdown-phase=40s"));
		Lease other = app.locks().acquire("other");
		Future<?> job = this.rig
			.async(Executors.callable(() -> app.locks().executeWithoutResult("job", (lease) -> app.close())));
		assertThat(rival().tryAcquire("other", Duration.ofSeconds(1))).isEmpty();
		assertThat(job).isNotDone();
		other.close();
		assertThat(job).failsWithin(Duration.ofSeconds(20))
			.withThrowableThat()
			.withCauseInstanceOf(LockLostException.class);
	}

	@EnableScheduling
	static class Job {

		private final AtomicInteger runs;

		Job(AtomicInteger runs) {
			this.runs = runs;
		}

		@Scheduled(initialDelayString = "${delay}")
		@DistributedLock(name = "job", onBusy = OnBusy.SKIP, minHoldTime = "5m", everyInstance = true)
		void run() {
			this.runs.incrementAndGet();
			LockSupport.parkNanos(50_000_000);
		}

	}

	/** Sees a tick end, whether or not the job ran. */
	@Aspect
	@Order(0)
	static class Ticks {

		volatile boolean fired;

		@AfterReturning("execution(void dev.distlock..Job.run())")
		void fired() {
			this.fired = true;
		}

	}

	/** Like a web server, it drains its request before anything else stops. */
	static class Server implements SmartLifecycle {

		volatile CompletableFuture<?> request;

		@Override
		public void start() {
		}

		@Override
		public void stop() {
			this.request.handle((result, failure) -> true).join();
		}

		@Override
		public boolean isRunning() {
			return true;
		}

	}

}
