package dev.distlock.leases;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;

import dev.distlock.Lease;
import dev.distlock.support.InMemoryTestCase;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;

/** A lock as the JDK's {@code Lock} and {@code ReadWriteLock}. */
class LockViewTests extends InMemoryTestCase {

	@Test
	@SuppressWarnings("LockNotBeforeTry")
	void lockViewReentersAndBelongsToItsThread() throws Exception {
		Lock lock = this.here.asLock("key");
		lock.lock();
		assertThat(this.here.asLock("key").tryLock()).isTrue();
		assertThat(this.rig.async(lock::tryLock).get()).isFalse();
		assertThat(this.rig.async(() -> catchThrowable(lock::unlock)).get())
			.isInstanceOf(IllegalMonitorStateException.class);
		lock.unlock();
		assertThat(this.there.asLock("key").tryLock(20, TimeUnit.MILLISECONDS)).isFalse();
		lock.unlock();
		this.here.executeWithoutResult(KEY,
				(lease) -> assertThatExceptionOfType(IllegalMonitorStateException.class).isThrownBy(lock::unlock));
	}

	@Test
	@SuppressWarnings("LockNotBeforeTry")
	void lockViewOutwaitsItsWaitTimeAndAnInterrupt() throws Exception {
		Lock lock = this.there.asLock(KEY.waitTime(Duration.ZERO));
		Future<Boolean> flag = this.here.execute(KEY, (lease) -> {
			Thread.currentThread().interrupt();
			assertThatExceptionOfType(InterruptedException.class).isThrownBy(lock::lockInterruptibly);
			Future<Boolean> waiter = this.rig.async(() -> {
				Thread.currentThread().interrupt();
				lock.lock();
				lock.unlock();
				return Thread.interrupted();
			});
			this.second.awaitWaiters(1);
			assertThat(this.there.tryAcquire(KEY, Duration.ofMillis(50))).isEmpty();
			return waiter;
		});
		assertThat(flag.get()).isTrue();
	}

	@Test
	void writerWhoseLeaseWasClosedBeforeItsUnlockStillBecomesAReader() {
		ReadWriteLock mine = this.here.asReadWriteLock("key");
		Lock otherReader = this.there.asReadWriteLock("key").readLock();
		assertThat(mine.writeLock().tryLock()).isTrue();
		Lease write = this.here.current().orElseThrow();
		assertThat(mine.readLock().tryLock()).isTrue();

		write.close();
		mine.writeLock().unlock();

		assertThat(otherReader.tryLock()).isTrue();
		otherReader.unlock();
		mine.readLock().unlock();
	}

	@Test
	void readWriteViewSharesOnlyItsReadLock() {
		ReadWriteLock mine = this.here.asReadWriteLock(TWO);
		ReadWriteLock theirs = this.there.asReadWriteLock("key");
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
