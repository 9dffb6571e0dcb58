package dev.distlock.leases;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockTemplate;
import dev.distlock.support.InMemoryTestCase;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

/** How a lease is taken, re-entered, lost and closed. */
class LeaseTests extends InMemoryTestCase {

	@Test
	void workThatLastsThreeLeasesKeepsRivalsOut() {
		this.here.executeWithoutResult(KEY.leaseTime(SHORT_LEASE), (lease) -> {
			assertThat(this.there.tryAcquire(KEY, SHORT_LEASE.multipliedBy(3))).isEmpty();
			assertThat(lease.isHeld()).isTrue();
		});
	}

	@Test
	void exceptionFromTheWorkWinsOverTheLoss() {
		assertThatIOException().isThrownBy(() -> this.here.executeWithoutResult(KEY, (lease) -> {
			delete("key");
			throw new IOException();
		}))
			.satisfies(
					(thrown) -> assertThat(thrown.getSuppressed()).hasExactlyElementsOfTypes(LockLostException.class));
	}

	@Test
	void lossIsOnlyLoggedIfSoConfigured() {
		LockTemplate lenient = this.rig.own(newInstance("distributed-lock.on-lost=log")).locks();
		String result = lenient.execute(KEY, (lease) -> {
			delete("key");
			return "done";
		});
		assertThat(result).isEqualTo("done");
	}

	@Test
	void keyOfOver1024BytesIsRefused() {
		this.here.acquire("é".repeat(512)).close();
		assertThatIllegalArgumentException().isThrownBy(() -> this.here.acquire("é".repeat(512) + "x"))
			.withMessageContaining("1,024");
	}

	@Test
	void scopedLockReentersAndIsKeptUntilTheOutermostEnds() {
		this.here.executeWithoutResult(KEY, (outer) -> {
			this.here.executeWithoutResult(KEY.waitTime(Duration.ZERO),
					(inner) -> assertThat(this.here.current()).containsSame(inner));
			assertThat(this.here.current()).containsSame(outer);
			assertThat(this.there.tryAcquire(KEY, Duration.ZERO)).isEmpty();
			assertThat(this.here.tryAcquire(KEY, Duration.ZERO)).isEmpty();
		});
		assertThat(this.here.current()).isEmpty();
	}

	@Test
	void lostLockCannotBeReentered() {
		AtomicInteger runs = new AtomicInteger();
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> this.here.executeWithoutResult(KEY.maxHoldTime(SHORT_LEASE), (outer) -> {
				eventually().until(() -> !outer.isHeld());
				this.here.execute(KEY, (inner) -> runs.incrementAndGet());
			}));
		assertThat(runs).hasValue(0);
	}

	@Test
	void threadThatHandedItsLeaseOnWaitsLikeAnybodyElse() {
		Lease handedOn = this.here.acquire(KEY);
		assertThatExceptionOfType(LockBusyException.class)
			.isThrownBy(() -> this.here.execute(KEY.waitTime(Duration.ofMillis(50)), Lease::keys));
		CompletableFuture.runAsync(handedOn::close).join();
		this.here.executeWithoutResult(KEY, (lease) -> {
			handedOn.close();
			assertThat(this.there.tryAcquire(KEY, Duration.ZERO)).isEmpty();
		});
	}

	@Test
	void callersInOneInstanceAreServedInArrivalOrder() {
		List<Integer> served = new CopyOnWriteArrayList<>();
		this.here.executeWithoutResult(KEY, (lease) -> IntStream.range(0, 6).forEach((number) -> {
			this.rig.async(() -> this.there.execute(KEY, (turn) -> served.add(number)));
			this.second.awaitWaiters(number + 1);
		}));
		eventually().untilAsserted(() -> assertThat(served).containsExactly(0, 1, 2, 3, 4, 5));
	}

	@Test
	void reentryFetchesAFencingTokenOnceAndThenKeepsIt() {
		this.here.executeWithoutResult(KEY, (outer) -> {
			assertThatIllegalStateException().isThrownBy(outer::fencingToken)
				.withMessageContaining("fenced = true or LockRequest.fenced()");
			long token = this.here.execute(KEY.fenced(), Lease::fencingToken);
			assertThat(this.here.<Long, RuntimeException>execute(KEY.fenced(), Lease::fencingToken)).isEqualTo(token);
		});
	}

	@Test
	void onlyAHolderGetsAFencingToken() {
		AtomicInteger runs = new AtomicInteger();
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> this.here.executeWithoutResult(KEY, (outer) -> {
				delete("key");
				this.here.execute(KEY.fenced(), (inner) -> runs.incrementAndGet());
			}));
		assertThat(runs).hasValue(0);
	}

	@Test
	void earlyReleaseKeepsEverybodyOutForTheMinimumHoldEvenAfterAFailure() {
		Duration minimum = Duration.ofMillis(400);
		long start = System.nanoTime();
		assertThatIOException().isThrownBy(() -> this.here.execute(KEY.minHoldTime(minimum), (lease) -> {
			throw new IOException();
		}));
		this.here.executeWithoutResult(KEY, (lease) -> assertThat(Duration.ofNanos(System.nanoTime() - start))
			.isGreaterThan(minimum.minusMillis(5)));
	}

	@Test
	void asynchronousCallerWaitsItsTurnAndLearnsOfALoss() {
		Lease holder = this.here.acquireAsync(KEY).join();
		CompletableFuture<Lease> cancelled = this.there.acquireAsync(KEY);
		CompletableFuture<Lease> next = this.there.acquireAsync(KEY);
		assertThat(this.there.acquireAsync(KEY.waitTime(Duration.ofMillis(50)))).failsWithin(PATIENCE)
			.withThrowableThat()
			.withCauseInstanceOf(LockBusyException.class);
		cancelled.cancel(true);
		assertThat(next).isNotDone();
		holder.closeAsync().join();
		Lease lease = next.join();
		eventually().until(lease::isHeld);
		delete("key");
		assertThat(lease.closeAsync()).failsWithin(PATIENCE)
			.withThrowableThat()
			.withCauseInstanceOf(LockLostException.class);
	}

	@Test
	void holderIsInterruptedAtTheMomentOfLossIfSoConfigured() {
		LockTemplate locks = this.rig.own(newInstance("distributed-lock.on-lost=interrupt")).locks();
		locks.acquire(KEY).close();
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> locks.executeWithoutResult(KEY.maxHoldTime(SHORT_LEASE), (lease) -> {
				assertThatExceptionOfType(InterruptedException.class)
					.isThrownBy(() -> Thread.sleep(PATIENCE.toMillis()));
				Thread.currentThread().interrupt();
			}));
		assertThat(Thread.interrupted()).isFalse();
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> locks.executeWithoutResult(KEY.maxHoldTime(SHORT_LEASE), (outer) -> {
				Throwable inner = catchThrowable(
						() -> locks.executeWithoutResult(KEY, (lease) -> Thread.sleep(PATIENCE.toMillis())));
				assertThat(inner).isInstanceOf(InterruptedException.class);
				assertThat(Thread.currentThread().isInterrupted()).as("the outer work's interrupt").isTrue();
			}));
	}

	@Test
	void keyLostDuringTheWaitForTheNextStopsTheWork() {
		Lease blocker = this.here.acquire(keys("b"));
		CompletableFuture<Lease> both = this.there.acquireAsync(keys("a", "b").maxHoldTime(SHORT_LEASE));
		eventually().until(() -> this.second.holding() == 1);
		eventually().until(() -> this.second.holding() == 0);
		blocker.close();
		assertThat(both).failsWithin(PATIENCE).withThrowableThat().withCauseInstanceOf(LockLostException.class);
	}

	@Test
	void reentryTakesTheFurtherKeysAndEachHasItsToken() {
		this.here.executeWithoutResult(keys("b").fenced(), (outer) -> {
			this.here.executeWithoutResult(keys("a", "b").fenced(), (inner) -> {
				assertThat(inner.fencingToken("b")).isEqualTo(outer.fencingToken());
				assertThat(inner.fencingToken("a")).isPositive();
				assertThatIllegalStateException().isThrownBy(inner::fencingToken);
				assertThat(this.there.tryAcquire("a", Duration.ZERO)).isEmpty();
			});
			this.there.acquire(keys("a")).close();
			assertThat(this.there.tryAcquire("b", Duration.ZERO)).isEmpty();
		});
	}

	@Test
	void lateTextLeavesTheNextHolderAlone() {
		String text = this.here.acquire(KEY).handOver(Duration.ofMillis(100));
		try (Lease next = this.there.acquire(KEY)) {
			assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> this.here.resume(text))
				.withMessageContaining("time has run out");
			next.ensureHeld();
		}
	}

}
