package dev.distlock.contract;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.support.Instance;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** A lock across two requests, which works everywhere but under Redlock. */
public interface HandOverContract {

	Duration AN_HOUR = Duration.ofHours(1);

	Instance first();

	Instance second();

	Instance newInstance(String... settings);

	@Test
	default void handedOverLeaseResumesElsewhereOnceAfterItsInstanceHasShutDown() {
		String text;
		long fence;
		// A shutdown that waited for the lock would outlast the test.
		try (Instance leaving = newInstance("spring.lifecycle.timeout-per-shutdown-phase=1h");
				Lease lease = leaving.locks().acquire(LockRequest.of("1").name("order").fenced().waitTime(PATIENCE))) {
			fence = lease.fencingToken();
			text = lease.handOver(AN_HOUR);
			assertThat(lease.isHeld()).isFalse();
			assertThat(leaving.holding()).isZero();
		}
		LockAdmin.Holder marker = first().bean(LockAdmin.class).inspect("order:1").holders().get(0);
		assertThat(marker.instance()).isEqualTo("handed-over");
		assertThat(marker.remaining()).isGreaterThan(Duration.ofMinutes(50));
		assertThat(marker.token()).doesNotContain(text.split("\\.", -1)[1]);
		try (Lease resumed = second().locks().resume(text)) {
			assertThat(resumed.keys()).containsExactly("order:1");
			assertThat(resumed.fencingToken()).isGreaterThan(fence);
			assertThat(second().bean(LockAdmin.class).heldHere()).extracting("lock").containsExactly("order");
			assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> first().locks().resume(text))
				.withMessageContaining("resumed or freed already");
			assertThat(first().locks().tryAcquire("order:1", Duration.ZERO)).isEmpty();
		}
	}

	@Test
	default void forgedTextFreesNothingAndAWaiterStaysBehindTheResumedLease() {
		String text = first().locks().acquire(LockContract.KEY).handOver(AN_HOUR);
		CompletableFuture<Lease> waiter = second().locks().acquireAsync(LockContract.KEY);
		String marker = first().bean(LockAdmin.class).inspect("key").holders().get(0).token();
		for (String forged : List.of(text.replaceFirst("\\.[^.]+", "." + "A".repeat(22)),
				text.replace(".30000.", ".90000."))) {
			assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> second().locks().resume(forged));
		}
		for (String malformed : Arrays.asList(marker, "", null, text.substring(0, 20))) {
			assertThatIllegalArgumentException().isThrownBy(() -> second().locks().resume(malformed))
				.withMessageContaining("Lease.handOver");
		}
		Lease resumed = first().locks().resume(second().locks().resume(text).handOver(AN_HOUR));
		assertThat(waiter).isNotDone();
		resumed.close();
		waiter.join().close();
	}

	@Test
	default void lateTextLeavesTheNextHolderAlone() {
		String text = first().locks().acquire(LockContract.KEY).handOver(Duration.ofMillis(100));
		try (Lease next = second().locks().acquire(LockContract.KEY)) {
			assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> first().locks().resume(text))
				.withMessageContaining("time has run out");
			next.ensureHeld();
		}
	}

}
