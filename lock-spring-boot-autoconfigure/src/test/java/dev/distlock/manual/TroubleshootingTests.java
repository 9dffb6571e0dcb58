package dev.distlock.manual;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Instance;
import org.junit.jupiter.api.Test;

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

}
