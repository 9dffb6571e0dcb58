package dev.distlock.contract;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

/** What a lock does on every executor, client and topology. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class LockContract implements SeveralKeysContract, AdminContract {

	static final Duration SHORT_LEASE = Duration.ofMillis(900);

	static final LockRequest KEY = LockRequest.of("key").waitTime(PATIENCE);

	Rig rig;

	Instance first;

	Instance second;

	LockTemplate here;

	LockTemplate there;

	/** Starts an instance on the store that all instances of this class share. */
	public abstract Instance newInstance(String... settings);

	/** Returns the store's lock and queue keys, with the prefix if it has one. */
	protected abstract Set<String> storedKeys();

	/** Removes a lock behind its holder's back. */
	protected abstract void delete(String key);

	@Override
	public Instance first() {
		return this.first;
	}

	@Override
	public Instance second() {
		return this.second;
	}

	@BeforeAll
	void startInstances() {
		this.first = newInstance("distributed-lock.instance-name=first");
		this.second = newInstance("distributed-lock.instance-name=second");
		this.here = this.first.locks();
		this.there = this.second.locks();
		this.here.acquire(KEY).close();
		this.there.acquire(KEY).close();
	}

	@BeforeEach
	void newRig() {
		this.rig = new Rig();
	}

	@AfterEach
	void nothingIsLeftBehind() throws Exception {
		this.rig.close();
		this.first.awaitIdle();
		this.second.awaitIdle();
		eventually().atMost(Duration.ofSeconds(10)).untilAsserted(() -> assertThat(storedKeys()).isEmpty());
	}

	@AfterAll
	void stopInstances() {
		this.first.close();
		this.second.close();
	}

	@Test
	void callersOnTwoInstancesNeverOverlap() throws Exception {
		AtomicInteger total = new AtomicInteger();
		this.rig.inParallel(8, (number) -> {
			for (int i = 0; i < 25; i++) {
				either(number).executeWithoutResult(KEY, (lease) -> {
					int read = total.get();
					LockSupport.parkNanos(200_000);
					total.set(read + 1);
				});
			}
		});
		assertThat(total).hasValue(200);
	}

	@Test
	void workThatLastsThreeLeasesKeepsRivalsOut() {
		this.here.executeWithoutResult(KEY.leaseTime(SHORT_LEASE), (lease) -> {
			assertThat(this.there.tryAcquire(KEY, SHORT_LEASE.multipliedBy(3))).isEmpty();
			assertThat(lease.isHeld()).isTrue();
		});
	}

	@Test
	void lapsedHolderIsToldAndLeavesItsSuccessorAlone() {
		Lease lapsed = this.here.acquire(KEY.maxHoldTime(SHORT_LEASE));
		AtomicInteger told = new AtomicInteger();
		lapsed.onLost(told::incrementAndGet);
		try (Lease successor = this.there.acquire(KEY)) {
			assertThat(lapsed.isHeld()).isFalse();
			assertThatExceptionOfType(LockLostException.class).isThrownBy(lapsed::ensureHeld);
			assertThatExceptionOfType(LockLostException.class).isThrownBy(lapsed::close);
			assertThat(this.here.tryAcquire(KEY, Duration.ofMillis(100))).isEmpty();
			assertThat(successor.isHeld()).isTrue();
		}
		eventually().until(() -> told.get() == 1);
		lapsed.onLost(told::incrementAndGet);
		assertThat(told).hasValue(2);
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
	void renewalNoticesADeletedKeyAndDoesNotExtendTheSuccessors() {
		Lease lease = this.here.acquire(KEY.leaseTime(SHORT_LEASE));
		delete("key");
		this.there.executeWithoutResult(KEY, (successor) -> eventually().until(() -> !lease.isHeld()));
		assertThatExceptionOfType(LockLostException.class).isThrownBy(lease::close).withMessageContaining("deleted");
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
	void workDoesNotRunWhenTheWaitRunsOut() {
		AtomicInteger runs = new AtomicInteger();
		Duration wait = Duration.ofMillis(100);
		this.here.executeWithoutResult(KEY,
				(lease) -> assertThatExceptionOfType(LockBusyException.class)
					.isThrownBy(() -> this.there.execute(KEY.waitTime(wait), (never) -> runs.incrementAndGet()))
					.satisfies((busy) -> {
						assertThat(busy.holder()).contains("first");
						assertThat(busy.keys()).containsExactly("key");
						assertThat(busy.waited()).isGreaterThanOrEqualTo(wait);
					}));
		assertThat(runs).hasValue(0);
	}

	@Test
	void anyTextIsAnOrdinaryKeyDistinctFromEveryOther() {
		List<String> keys = List.of("a b", "a b ", "A B", "订单", "😀", "\"'", "a\nb", "{a}", "a}b", "x{}y", "{",
				"#{1+1}", "2", "${x}", "~", "~~", "~q{1}a", "*", "\0x");
		List<Lease> leases = keys.stream().map(this.here::acquire).toList();
		assertThat(storedKeys()).hasSameSizeAs(keys);
		List<Future<Lease>> rivals = keys.stream()
			.map((key) -> this.rig.async(() -> this.there.acquire(LockRequest.of(key).waitTime(PATIENCE))))
			.toList();
		this.second.awaitWaiters(keys.size());
		assertThat(rivals).noneMatch(Future::isDone);
		leases.forEach(Lease::close);
		rivals.forEach((rival) -> assertThat(rival).succeedsWithin(PATIENCE).satisfies(Lease::close));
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
	void interruptedWaiterStopsAndKeepsItsFlag() {
		CompletableFuture<Boolean> flag = new CompletableFuture<>();
		this.here.executeWithoutResult(KEY, (lease) -> {
			Future<?> waiter = this.rig.async(() -> {
				assertThatExceptionOfType(LockInterruptedException.class).isThrownBy(() -> this.there.acquire(KEY));
				return flag.complete(Thread.currentThread().isInterrupted());
			});
			this.second.awaitWaiters(1);
			waiter.cancel(true);
			assertThat(flag).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(true);
		});
	}

	@Test
	void releaseWithTheInterruptFlagSetFreesTheKeyBeforeItReturns() {
		this.here.executeWithoutResult(KEY, (lease) -> Thread.currentThread().interrupt());
		assertThat(Thread.interrupted()).isTrue();
		assertThat(this.there.tryAcquire(KEY, Duration.ZERO)).hasValueSatisfying(Lease::close);
	}

	@Test
	void waiterThatTimesOutAsItIsGrantedDoesNotHoldUpTheNext() throws Exception {
		for (int round = 0; round < 40; round++) {
			Lease holder = this.here.acquire(KEY);
			Future<?> hasty = this.rig.async(() -> {
				this.there.tryAcquire(KEY, Duration.ofMillis(10)).ifPresent(Lease::close);
				return true;
			});
			Future<Boolean> next = this.rig
				.async(() -> this.there.execute(KEY.waitTime(Duration.ofSeconds(10)), Lease::isHeld));
			// Sweeps the release across the moment of the time-out.
			LockSupport.parkNanos(8_000_000 + round * 100_000L);
			holder.close();
			hasty.get();
			assertThat(next.get()).isTrue();
		}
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
	void fencingTokensRiseFromHolderToHolder() throws Exception {
		List<Long> tokens = new CopyOnWriteArrayList<>();
		this.rig.inParallel(6, (number) -> {
			for (int i = 0; i < 10; i++) {
				either(number).execute(KEY.fenced(), (lease) -> tokens.add(lease.fencingToken()));
			}
		});
		assertThat(tokens).hasSize(60).isSorted().doesNotHaveDuplicates();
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

	/** Queues one caller for each of that many held keys, and lets them all in. */
	void serveWaitersOnDistinctKeys(int count, Runnable whileTheyWait) throws Exception {
		List<Lease> held = new ArrayList<>();
		List<Future<Boolean>> waiters = new ArrayList<>();
		for (int i = 0; i < count; i++) {
			held.add(this.here.acquire(LockRequest.of("key" + i).waitTime(PATIENCE)));
		}
		for (Lease lease : held) {
			LockRequest request = LockRequest.of(lease.keys().get(0)).waitTime(PATIENCE.multipliedBy(2));
			waiters.add(this.rig.async(() -> this.there.execute(request, Lease::isHeld)));
		}
		this.second.awaitWaiters(count);
		whileTheyWait.run();
		held.forEach(Lease::close);
		for (Future<Boolean> waiter : waiters) {
			assertThat(waiter.get()).isTrue();
		}
	}

	LockTemplate either(int number) {
		return (number % 2 == 0) ? this.here : this.there;
	}

}
