package dev.distlock.contract;

import java.time.Duration;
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
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** Readers, writers, permits and hand-overs, which work everywhere but under Redlock. */
public interface SharedLockContract extends HandOverContract {

	LockRequest READ = LockContract.KEY.shared();

	LockRequest TWO = LockContract.KEY.permits(2);

	private LockTemplate here() {
		return first().locks();
	}

	private LockTemplate there() {
		return second().locks();
	}

	@Test
	default void readersShareAndKeepAWriterOutUntilTheLastLeaves() {
		Lease one = here().acquire(READ.fenced());
		Lease other = there().acquire(READ.fenced().leaseTime(LockContract.SHORT_LEASE));
		assertThat(other.fencingToken()).isGreaterThan(one.fencingToken());
		CompletableFuture<Lease> writer = here().acquireAsync(LockContract.KEY);
		one.close();
		eventually().during(LockContract.SHORT_LEASE.multipliedBy(2)).until(() -> other.isHeld() && !writer.isDone());
		other.close();
		writer.join().close();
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
					here().executeWithoutResult(READ, (lease) -> {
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
			.map((locks) -> locks.acquireAsync(READ))
			.toList();
		assertThat(there().tryAcquire(READ, Duration.ofMillis(50))).isEmpty();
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
					((number % 2 == 0) ? here() : there()).executeWithoutResult(TWO, (lease) -> {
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
	default void smallestLimitAppliesWhereHoldersDisagree() {
		try (Lease generous = here().acquire(LockContract.KEY.permits(5)); Lease strict = there().acquire(TWO)) {
			assertThat(here().tryAcquire(LockContract.KEY.permits(5), Duration.ZERO)).isEmpty();
			assertThat(here().tryAcquire(READ, Duration.ZERO)).isEmpty();
			assertThat(generous.isHeld() && strict.isHeld()).isTrue();
		}
	}

	@Test
	default void readersThatEnteredTogetherAllCountAgainstAPermit() {
		Lease writer = here().acquire(LockContract.KEY);
		List<CompletableFuture<Lease>> readers = List.of(there().acquireAsync(READ), there().acquireAsync(READ));
		writer.close();
		List<Lease> leases = readers.stream().map(CompletableFuture::join).toList();
		assertThat(here().tryAcquire(TWO, Duration.ZERO)).isEmpty();
		leases.forEach(Lease::close);
	}

	@Test
	default void lapsedPermitIsToldAndFreedWhileTheOtherStays() {
		Lease lapsed = here().acquire(TWO.maxHoldTime(LockContract.SHORT_LEASE));
		try (Lease staying = here().acquire(TWO); Lease successor = there().acquire(TWO)) {
			assertThatExceptionOfType(LockLostException.class).isThrownBy(lapsed::close);
			assertThat(there().tryAcquire(TWO, Duration.ZERO)).isEmpty();
			assertThat(staying.isHeld() && successor.isHeld()).isTrue();
		}
	}

	@Test
	default void sharedRequestReentersButNothingStricterDoes() {
		here().executeWithoutResult(LockContract.KEY, (outer) -> here().executeWithoutResult(READ,
				(inner) -> assertThat(there().tryAcquire(READ, Duration.ZERO)).isEmpty()));
		here().executeWithoutResult(TWO, (outer) -> {
			here().executeWithoutResult(TWO, (inner) -> there().acquire(TWO).close());
			assertThatIllegalStateException().isThrownBy(() -> here().execute(TWO.permits(1), Lease::keys))
				.withMessageContaining("upgrade");
		});
		here().executeWithoutResult(READ,
				(outer) -> Stream.of(LockContract.KEY, TWO)
					.forEach((stricter) -> assertThatIllegalStateException()
						.isThrownBy(() -> here().execute(stricter, Lease::keys))
						.withMessageContaining("upgrade")));
	}

	@Test
	@SuppressWarnings("LockNotBeforeTry")
	default void writerThatKeepsItsReadLockLetsReadersInAndNoWriter() throws Exception {
		ReadWriteLock mine = here().asReadWriteLock("key");
		mine.writeLock().lock();
		mine.readLock().lock();
		CompletableFuture<Lease> reader = there().acquireAsync(READ);
		mine.writeLock().lock();
		mine.writeLock().unlock();
		assertThat(there().tryAcquire(READ, Duration.ZERO)).isEmpty();
		mine.writeLock().unlock();
		reader.get().close();
		here().acquire(READ).close();
		assertThat(there().tryAcquire("key", Duration.ZERO)).isEmpty();
		assertThat(mine.writeLock().tryLock() || mine.writeLock().tryLock(1, TimeUnit.HOURS)).isFalse();
		assertThatIllegalStateException().isThrownBy(mine.writeLock()::lock);
		mine.readLock().unlock();
	}

	@Test
	default void readWriteViewSharesOnlyItsReadLock() {
		ReadWriteLock mine = here().asReadWriteLock(TWO);
		ReadWriteLock theirs = there().asReadWriteLock("key");
		assertThat(mine.readLock().tryLock() && theirs.readLock().tryLock()).isTrue();
		assertThatExceptionOfType(IllegalMonitorStateException.class).isThrownBy(mine.writeLock()::unlock);
		mine.readLock().unlock();
		assertThat(mine.writeLock().tryLock()).isFalse();
		theirs.readLock().unlock();
		assertThat(mine.writeLock().tryLock()).isTrue();
		assertThat(theirs.readLock().tryLock()).isFalse();
		mine.writeLock().unlock();
	}

}
