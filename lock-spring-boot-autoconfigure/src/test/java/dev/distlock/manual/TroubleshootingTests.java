package dev.distlock.manual;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.OnBusy;
import dev.distlock.support.Instance;
import org.junit.jupiter.api.Test;

import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** Each surprise that the troubleshooting page explains does happen. */
class TroubleshootingTests extends ManualTestCase {

	private static final List<String> NO_WAIT = List.of("distributed-lock.wait-time=0");

	private final Instance app = start(NO_WAIT, Surprises.class).warmedUp();

	private final Surprises surprises = this.app.bean(Surprises.class);

	@Test
	void sameKeyUnderAnotherNameOrPrefixIsAnotherLock() {
		LockTemplate prefixed = start(List.of("distributed-lock.key-prefix=other:")).locks();
		whileHeldElsewhere("order:42", () -> {
			assertThat(this.app.locks().execute(LockRequest.of("42").name("payment"), Lease::isHeld)).isTrue();
			assertThat(prefixed.execute("order:42", Lease::isHeld)).isTrue();
		});
	}

	@Test
	void acquireAndAnotherThreadAreKeptOutByTheCallersOwnLock() throws Exception {
		this.app.locks().executeWithoutResult("order:42", (lease) -> {
			assertThat(this.surprises.pay(42)).isEqualTo("paid 42");
			assertBusy(() -> this.app.locks().acquire("order:42"));
			this.rig.inParallel(1, (number) -> assertBusy(() -> this.surprises.pay(42)));
		});
		try (Lease ignored = this.app.locks().acquire("order:42")) {
			assertBusy(() -> this.surprises.pay(42));
		}
	}

	@Test
	void methodThatReturnsAFutureIsRefusedInsideItsCallersLock() {
		this.app.locks().executeWithoutResult("order:42", (lease) -> {
			CompletableFuture<String> nested = this.surprises.payLater(42, this.surprises);
			assertThatException().isThrownBy(nested::join).withCauseInstanceOf(IllegalStateException.class);
		});
	}

	@Test
	void blockingCallFromAMethodThatReturnsAFutureReenters() {
		assertThat(this.surprises.payLater(42, this.surprises).join()).isEqualTo("paid 42");
	}

	@Test
	void fixedRateJobRunsAgainWithinItsPeriodOnceTheMinimumHasPassed() {
		List<String> settings = List.of("minimum=100ms");
		HourlyJob first = start(settings, Scheduling.class, HourlyJob.class).bean(HourlyJob.class);
		eventually().until(() -> first.runs() == 1 && !isLocked("hourly"));
		HourlyJob second = start(settings, Scheduling.class, HourlyJob.class).bean(HourlyJob.class);
		eventually().until(() -> second.runs() == 1 && !isLocked("hourly"));
		assertThat(first.runs() + second.runs()).isEqualTo(2);
	}

	@Test
	void minimumTurnsAwayEveryTickWithinItEvenOnTheInstanceThatRan() {
		HourlyJob job = start(List.of("minimum=55m"), HourlyJob.class).warmedUp().bean(HourlyJob.class);
		job.run();
		job.run();
		assertThat(job.runs()).isOne();
		assertThat(this.rival.tryAcquire("hourly", Duration.ZERO)).isEmpty();
		assertThat(this.redis.<Long>call((it) -> it.pttl("lock:hourly")))
			.isGreaterThan(Duration.ofMinutes(50).toMillis());
	}

	@Test
	void leaseThatWasNeverClosedDelaysTheShutdownByAWholePhase() {
		Instance leaking = start(List.of("spring.lifecycle.timeout-per-shutdown-phase=300ms"));
		Lease forgotten = leaking.locks().acquire("forgotten");
		long before = System.nanoTime();
		leaking.close();
		assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(Duration.ofMillis(300));
		assertThat(forgotten.isHeld()).isFalse();
		assertThat(isLocked("forgotten")).isTrue();
	}

	static class Surprises {

		@DistributedLock(name = "order", key = "#orderId")
		String pay(long orderId) {
			return "paid " + orderId;
		}

		@DistributedLock(name = "order", key = "#orderId")
		CompletableFuture<String> payLater(long orderId, Surprises proxy) {
			return CompletableFuture.completedFuture(proxy.pay(orderId));
		}

	}

	@EnableScheduling
	static class Scheduling {

	}

	static class HourlyJob {

		private final AtomicInteger runs = new AtomicInteger();

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "hourly", onBusy = OnBusy.SKIP, minHoldTime = "${minimum}")
		void run() {
			this.runs.incrementAndGet();
		}

		int runs() {
			return this.runs.get();
		}

	}

}
