package dev.distlock.jobs;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;

import dev.distlock.JobStatus;
import dev.distlock.JobStatus.Outcome;
import dev.distlock.LockAdmin;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.memory.MemoryStore;
import dev.distlock.support.Instance;
import org.junit.jupiter.api.Test;

import org.springframework.context.SmartLifecycle;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Each test holds up one of the store's commands, and lets something else happen first.
 */
class JobRaceTests extends JobTestCase {

	private static final List<String> HOURLY = List.of("period=1h");

	private final CompletableFuture<Boolean> heldUp = new CompletableFuture<>();

	private final CompletableFuture<Boolean> letGo = new CompletableFuture<>();

	/**
	 * The first command that matches is held up. It is given a command's key or record.
	 */
	private volatile Predicate<String> holdsUp = (command) -> false;

	@Override
	MemoryStore newStore() {
		return new MemoryStore(Map.of()) {

			@Override
			public CompletableFuture<Snapshot> inspect(String key) {
				return turnOf("inspect " + key).thenCompose((go) -> super.inspect(key));
			}

			@Override
			public JobStore jobs() {
				JobStore real = super.jobs();
				return new JobStore() {

					@Override
					public CompletableFuture<Boolean> write(Entry entry, Duration life) {
						return turnOf("write " + entry.text()).thenCompose((go) -> real.write(entry, life));
					}

					@Override
					public CompletableFuture<Listing> read(String id) {
						return real.read(id);
					}

				};
			}

		};
	}

	private CompletableFuture<Boolean> turnOf(String command) {
		return (this.holdsUp.test(command) && this.heldUp.complete(true)) ? this.letGo
				: CompletableFuture.completedFuture(true);
	}

	private Instance startAndHoldUpItsClaim(List<String> settings) {
		this.holdsUp = (command) -> command.endsWith("RUNNING");
		// At a shutdown, this scheduler does not wait for its tasks.
		Instance instance = start(settings, SchedulerTests.OwnSchedulers.class, TickTests.AtARate.class);
		eventually().until(this.heldUp::isDone);
		return instance;
	}

	@Test
	void lateClaimOfAnInstanceThatHasLostItsRunKeyRunsNothing() {
		Instance slow = startAndHoldUpItsClaim(HOURLY);
		this.store.delete(this.store.heldKeys().iterator().next(), () -> {
		});
		JobStatus ran = awaitOutcome(start(HOURLY, TickTests.AtARate.class), Outcome.SUCCEEDED);
		this.letGo.complete(true);
		slow.awaitIdle();
		assertThat(this.diary.runs).hasSize(1);
		assertThat(job(slow)).isEqualTo(ran);
	}

	@Test
	void tickWhoseRunKeyWasHeldButThatNobodyClaimedStillRuns() {
		startAndHoldUpItsClaim(HOURLY);
		start(HOURLY, TickTests.AtARate.class);
		assertRunsStayAt(0);
		this.store.delete(this.store.heldKeys().iterator().next(), () -> {
		});
		this.diary.awaitRuns(1);
		this.letGo.complete(true);
		assertThat(this.diary.runs.get(0).instance()).isEqualTo("instance-1");
	}

	@Test
	void shutdownLetsATickThatIsBeingClaimedRun() {
		Instance app = startAndHoldUpItsClaim(List.of("period=1h", "spring.lifecycle.timeout-per-shutdown-phase=30s"));
		SmartLifecycle jobs = app.bean(Jobs.class);
		Future<?> closed = CompletableFuture.runAsync(app::close, (task) -> new Thread(task).start());
		eventually().during(Duration.ofMillis(300)).until(() -> !jobs.isRunning() && !closed.isDone());
		this.letGo.complete(true);
		eventually().until(closed::isDone);
		assertThat(job(start()).lastRun().outcome()).isEqualTo(Outcome.SUCCEEDED);
	}

	@Test
	void runThatEndsWhileItIsBeingLookedAtIsNotUnfinished() throws Exception {
		Instance runner = start(TickTests.Hourly.class);
		this.diary.awaitRuns(1);
		// Its own loop must not be the one that is held up.
		Thread[] asker = new Thread[1];
		this.holdsUp = (command) -> command.startsWith("inspect") && Thread.currentThread().equals(asker[0]);
		Future<JobStatus> seen = this.rig.async(() -> {
			asker[0] = Thread.currentThread();
			return runner.bean(LockAdmin.class).jobs().get(0);
		});
		eventually().until(this.heldUp::isDone);
		this.diary.resumed.complete(true);
		runner.awaitIdle();
		this.letGo.complete(true);
		assertThat(seen.get().lastRun().outcome()).isEqualTo(Outcome.SUCCEEDED);
	}

}
