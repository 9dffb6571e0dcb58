package dev.distlock.observability;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.LeaderElection;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnBusy;
import dev.distlock.annotation.Mistakes;
import dev.distlock.support.Docs;
import dev.distlock.support.Electorate;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.SpringTestCase;
import dev.distlock.test.AutoConfigureDistributedLock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.ObservationTextPublisher;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.util.Assert;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.fail;

/** Meters, traces, health, warnings and reports. */
@ExtendWith(OutputCaptureExtension.class)
class OperationsTests extends SpringTestCase {

	@Test
	void metersCountEachOutcomeByNameOrMethodAndNeverByKey() {
		Instance app = start(List.of("distributed-lock.lease-time=1500ms", "distributed-lock.wait-time=0"),
				SimpleMeterRegistry.class, Service.class);
		MeterRegistry meters = app.bean(MeterRegistry.class);
		Service service = app.bean(Service.class);
		service.run("secret", () -> service.run("secret", () -> LockSupport.parkNanos(20_000_000)));
		rival().executeWithoutResult(LockRequest.of(List.of("secret", "job")), (lease) -> {
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(() -> service.run("secret", () -> fail("ran")));
			service.job();
		});
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> service.run("secret", () -> delete("secret")));
		assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> service.run("secret", () -> {
			this.redis.kill();
			Lease lease = app.locks().current().orElseThrow();
			eventually().until(() -> !lease.isHeld());
		}));
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(service::job);

		String method = "OperationsTests.Service.run";
		eventually().untilAsserted(() -> assertThat(meters.get("distlock.outcomes").counters())
			.filteredOn((counter) -> counter.count() > 0)
			.map((counter) -> counter.getId().getTag("lock") + " " + counter.getId().getTag("outcome") + " "
					+ (int) counter.count())
			.containsExactlyInAnyOrder("unnamed acquired 1", method + " acquired 3", method + " busy 1",
					method + " lost 2", "job skipped 1", "job unavailable 1"));
		assertThat(meters.get("distlock.wait").tags("lock", method, "outcome", "acquired").timer().count())
			.isEqualTo(3);
		assertThat(meters.get("distlock.hold").tag("lock", method).timer().totalTime(TimeUnit.MILLISECONDS))
			.isGreaterThan(20);
		assertThat(meters.get("distlock.renewals.failed").tag("lock", method).counter().count()).isPositive();
		assertThat(meters.getMeters()).noneMatch((meter) -> meter.getId().toString().contains("secret"));
		assertThat(meters.getMeters())
			.allMatch((meter) -> Docs.page("operations.md").contains("`" + meter.getId().getName() + "`"));
	}

	@Test
	void gaugesShowHoldersAndWaitersAndNamesAreCapped() {
		Instance app = start(SimpleMeterRegistry.class);
		MeterRegistry meters = app.bean(MeterRegistry.class);
		LockRequest order = LockRequest.of("1").name("order").waitTime(PATIENCE);
		Supplier<List<Double>> gauges = () -> Stream.of("distlock.holders", "distlock.waiters", "distlock.hold.longest")
			.map((name) -> Math.signum(meters.get(name).tag("lock", "order").gauge().value()))
			.toList();
		Lease holder = app.locks().acquire(order);
		CompletableFuture<Lease> waiter = app.locks().acquireAsync(order);
		eventually().until(gauges::get, List.of(1.0, 1.0, 1.0)::equals);
		holder.close();
		waiter.join().close();
		eventually().until(gauges::get, List.of(0.0, 0.0, 0.0)::equals);
		IntStream.range(0, 300).forEach((number) -> app.locks().acquire(order.name("user" + number)).close());
		assertThat(meters.get("distlock.hold").timers()).hasSize(201);
	}

	@Test
	void waitIsAChildOfTheCallersObservationAndAFailingHandlerChangesNothing() {
		Instance app = start(Traces.class);
		ObservationRegistry registry = app.bean(ObservationRegistry.class);
		List<String> seen = new CopyOnWriteArrayList<>();
		registry.observationConfig().observationHandler(new ObservationHandler<>() {
			@Override
			public boolean supportsContext(Observation.Context context) {
				return context.getName().startsWith("distlock");
			}

			@Override
			public void onStart(Observation.Context context) {
				Assert.state(seen.isEmpty(), "on purpose");
			}

			@Override
			public void onStop(Observation.Context context) {
				seen.add(context.getParentObservation().getContextView().getName() + " " + context.getAllKeyValues());
				throw new IllegalStateException("on purpose");
			}
		});
		Observation.createNotStarted("request", registry).observe(() -> app.locks().acquire("key").close());
		eventually().until(() -> !seen.isEmpty());
		assertThat(seen.get(0)).startsWith("request").contains("acquired", "unnamed").doesNotContain("=key");
		app.locks().executeWithoutResult("key", (lease) -> assertStaysLocked("key"));
	}

	@Test
	void handlerThatHangsDoesNotStopRenewals() {
		Instance app = start(List.of("distributed-lock.lease-time=1500ms"), Traces.class);
		CompletableFuture<Boolean> hang = new CompletableFuture<>();
		try (Lease lease = app.locks().acquire("key")) {
			app.bean(ObservationRegistry.class)
				.observationConfig()
				.observationHandler(new ObservationTextPublisher((text) -> {
					if (text.strip().startsWith("STOP") && text.contains("distlock")) {
						hang.join();
					}
				}));
			app.locks().acquireAsync(LockRequest.of("key").waitTime(Duration.ofMillis(200)));
			assertThat(rival().tryAcquire("key", Duration.ofMillis(2500))).isEmpty();
			assertThat(lease.isHeld()).isTrue();
		}
		finally {
			hang.complete(true);
		}
	}

	@Test
	void longHoldIsLoggedOnceWithItsStackButALeaderIsNot(CapturedOutput log) throws Exception {
		Instance app = start(List.of("distributed-lock.warn-after=50ms"));
		Electorate votes = new Electorate();
		try (LeaderElection.Candidacy ignored = votes.stand("one", app)) {
			votes.next();
			app.locks()
				.executeWithoutResult("slow", (lease) -> eventually().during(Duration.ofMillis(1200))
					.until(() -> log.getAll().contains("\tat ")));
		}
		assertThat(log.getAll()).containsOnlyOnce("has been held for").contains("Lock 'slow' has been held");
	}

	@Test
	void healthFollowsRedisAndReportsRedlocksQuorum() {
		HealthIndicator single = start().bean(HealthIndicator.class);
		assertThat(single.health(false).getStatus()).isEqualTo(Status.UP);
		this.redis.kill();
		assertThat(single.health().getStatus()).isEqualTo(Status.DOWN);

		RedlockNodes redlock = this.rig.own(new RedlockNodes());
		HealthIndicator quorum = this.rig.start(redlock).bean(HealthIndicator.class);
		redlock.nodes().subList(0, 2).forEach(RedisServer::kill);
		eventually().until(quorum::health,
				Health.up().withDetails(Map.of("nodes", 5, "answering", 3, "quorum", 3)).build()::equals);
		redlock.nodes().get(2).kill();
		assertThat(quorum.health().getStatus()).isEqualTo(Status.DOWN);
	}

	@Test
	void refusedStartIsReportedWithItsAction(CapturedOutput log) {
		SpringApplicationBuilder application = new SpringApplicationBuilder(InMemory.class, Mistakes.FinalMethod.class)
			.web(WebApplicationType.NONE);
		assertThatException().isThrownBy(application::run);
		assertThat(log.getAll()).containsSubsequence("APPLICATION FAILED TO START", "Description:", "FinalMethod.run",
				"Action:", "Remove that modifier");
	}

	@AutoConfigureDistributedLock
	static class InMemory {

	}

	static class Traces {

		@Bean
		ObservationRegistry observations() {
			return ObservationRegistry.create();
		}

	}

	static class Service {

		@DistributedLock(key = "#key")
		void run(String key, Runnable work) {
			work.run();
		}

		@DistributedLock(name = "job", onBusy = OnBusy.SKIP)
		void job() {
		}

	}

}
