package dev.distlock.stores;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** Adds readers, permits and hand-overs, which work everywhere but under Redlock. */
public interface SharedLockContract {

	Duration AN_HOUR = Duration.ofHours(1);

	Instance first();

	Instance second();

	Instance newInstance(String... settings);

	private LockTemplate here() {
		return first().locks();
	}

	private LockTemplate there() {
		return second().locks();
	}

	@Test
	default void writerIsNotStarvedByAStreamOfReaders() throws Exception {
		AtomicBoolean written = new AtomicBoolean();
		AtomicInteger reads = new AtomicInteger();
		try (Rig rig = new Rig()) {
			rig.inParallel(5, (number) -> {
				if (number == 0) {
					eventually().until(() -> reads.get() > 20);
					there().executeWithoutResult(LockContract.KEY, (lease) -> written.set(true));
				}
				while (!written.get()) {
					here().executeWithoutResult(LockContract.READ, (lease) -> {
						reads.incrementAndGet();
						LockSupport.parkNanos(5_000_000 + number * 1_000_000L);
					});
				}
			});
		}
		assertThat(written).isTrue();
	}

	@Test
	default void readersQueuedBehindAWriterEnterTogether() {
		Lease writer = here().acquire(LockContract.KEY);
		List<CompletableFuture<Lease>> readers = Stream.of(here(), there(), there())
			.map((locks) -> locks.acquireAsync(LockContract.READ))
			.toList();
		assertThat(there().tryAcquire(LockContract.READ, Duration.ofMillis(50))).isEmpty();
		assertThat(readers).noneMatch(Future::isDone);
		writer.close();
		List<Lease> leases = readers.stream().map(CompletableFuture::join).toList();
		assertThat(leases).allMatch(Lease::isHeld);
		leases.forEach(Lease::close);
	}

	@Test
	default void permitsAreAllUsedAndNeverExceeded() throws Exception {
		AtomicInteger inside = new AtomicInteger();
		AtomicInteger most = new AtomicInteger();
		try (Rig rig = new Rig()) {
			rig.inParallel(8, (number) -> {
				for (int i = 0; i < 10; i++) {
					((number % 2 == 0) ? here() : there()).executeWithoutResult(LockContract.TWO, (lease) -> {
						most.accumulateAndGet(inside.incrementAndGet(), Math::max);
						eventually().until(() -> most.get() > 1);
						inside.decrementAndGet();
					});
				}
			});
		}
		assertThat(most).hasValue(2);
	}

	@Test
	default void readersThatEnteredTogetherAllCountAgainstAPermit() {
		Lease writer = here().acquire(LockContract.KEY);
		List<CompletableFuture<Lease>> readers = List.of(there().acquireAsync(LockContract.READ),
				there().acquireAsync(LockContract.READ));
		writer.close();
		List<Lease> leases = readers.stream().map(CompletableFuture::join).toList();
		assertThat(here().tryAcquire(LockContract.TWO, Duration.ZERO)).isEmpty();
		leases.forEach(Lease::close);
	}

	@Test
	@SuppressWarnings("LockNotBeforeTry")
	default void writerThatKeepsItsReadLockLetsReadersInAndNoWriter() throws Exception {
		ReadWriteLock mine = here().asReadWriteLock("key");
		mine.writeLock().lock();
		mine.readLock().lock();
		CompletableFuture<Lease> reader = there().acquireAsync(LockContract.READ);
		mine.writeLock().lock();
		mine.writeLock().unlock();
		assertThat(there().tryAcquire(LockContract.READ, Duration.ZERO)).isEmpty();
		mine.writeLock().unlock();
		reader.get().close();
		here().acquire(LockContract.READ).close();
		assertThat(there().tryAcquire("key", Duration.ZERO)).isEmpty();
		assertThat(mine.writeLock().tryLock() || mine.writeLock().tryLock(1, TimeUnit.HOURS)).isFalse();
		assertThatIllegalStateException().isThrownBy(mine.writeLock()::lock);
		mine.readLock().unlock();
	}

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

}
