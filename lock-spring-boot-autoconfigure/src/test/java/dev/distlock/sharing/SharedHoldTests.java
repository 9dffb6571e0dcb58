package dev.distlock.sharing;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.support.InMemoryTestCase;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** Readers and permits. */
class SharedHoldTests extends InMemoryTestCase {

	@Test
	void readersShareAndKeepAWriterOutUntilTheLastLeaves() {
		Lease one = this.here.acquire(READ.fenced());
		Lease other = this.there.acquire(READ.fenced().leaseTime(SHORT_LEASE));
		assertThat(other.fencingToken()).isGreaterThan(one.fencingToken());
		CompletableFuture<Lease> writer = this.here.acquireAsync(KEY);
		one.close();
		eventually().during(SHORT_LEASE.multipliedBy(2)).until(() -> other.isHeld() && !writer.isDone());
		other.close();
		writer.join().close();
	}

	@Test
	void smallestLimitAppliesWhereHoldersDisagree() {
		try (Lease generous = this.here.acquire(KEY.permits(5)); Lease strict = this.there.acquire(TWO)) {
			assertThat(this.here.tryAcquire(KEY.permits(5), Duration.ZERO)).isEmpty();
			assertThat(this.here.tryAcquire(READ, Duration.ZERO)).isEmpty();
			assertThat(generous.isHeld() && strict.isHeld()).isTrue();
		}
	}

	@Test
	void lapsedPermitIsToldAndFreedWhileTheOtherStays() {
		Lease lapsed = this.here.acquire(TWO.maxHoldTime(SHORT_LEASE));
		try (Lease staying = this.here.acquire(TWO); Lease successor = this.there.acquire(TWO)) {
			assertThatExceptionOfType(LockLostException.class).isThrownBy(lapsed::close);
			assertThat(this.there.tryAcquire(TWO, Duration.ZERO)).isEmpty();
			assertThat(staying.isHeld() && successor.isHeld()).isTrue();
		}
	}

	@Test
	void sharedRequestReentersButNothingStricterDoes() {
		this.here.executeWithoutResult(KEY, (outer) -> this.here.executeWithoutResult(READ,
				(inner) -> assertThat(this.there.tryAcquire(READ, Duration.ZERO)).isEmpty()));
		this.here.executeWithoutResult(TWO, (outer) -> {
			this.here.executeWithoutResult(TWO, (inner) -> this.there.acquire(TWO).close());
			assertThatIllegalStateException().isThrownBy(() -> this.here.execute(TWO.permits(1), Lease::keys))
				.withMessageContaining("upgrade");
		});
		this.here.executeWithoutResult(READ,
				(outer) -> Stream.of(KEY, TWO)
					.forEach((stricter) -> assertThatIllegalStateException()
						.isThrownBy(() -> this.here.execute(stricter, Lease::keys))
						.withMessageContaining("upgrade")));
	}

}
