package dev.distlock.stores;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.support.InMemoryTestCase;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.TwoInstancesTestCase;
import dev.distlock.tck.internal.StoreContract;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

import org.springframework.context.Lifecycle;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/**
 * The calls of an application whose outcome a store, its client or its topology can
 * change. A subclass also runs the {@link StoreContract}. What the engine alone decides
 * is tested once, by an {@link InMemoryTestCase}.
 */
public abstract class LockContract extends TwoInstancesTestCase {

	/** The application that {@link #idleStore()} took its store from. */
	private Instance storeOwner;

	/** Returns a store as an application has it, but with no engine running on it. */
	protected LockExecutor idleStore() {
		this.storeOwner = newInstance("distributed-lock.command-timeout=20s");
		this.storeOwner.context()
			.getBeansOfType(Lifecycle.class)
			.values()
			.stream()
			.filter((bean) -> bean.getClass().getName().startsWith("dev.distlock."))
			.forEach(Lifecycle::stop);
		return this.storeOwner.bean(LockExecutor.class);
	}

	@AfterAll
	@Override
	protected void stopInstances() {
		super.stopInstances();
		if (this.storeOwner != null) {
			this.storeOwner.close();
		}
	}

	public Instance first() {
		return this.first;
	}

	public Instance second() {
		return this.second;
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
	void renewalNoticesADeletedKeyAndDoesNotExtendTheSuccessors() {
		Lease lease = this.here.acquire(KEY.leaseTime(SHORT_LEASE));
		delete("key");
		this.there.executeWithoutResult(KEY, (successor) -> eventually().until(() -> !lease.isHeld()));
		assertThatExceptionOfType(LockLostException.class).isThrownBy(lease::close).withMessageContaining("deleted");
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
	void crossedSetsOfKeysNeitherDeadlockNorOverlap() throws Exception {
		List<LockRequest> requests = List.of(keys("1", "2"), keys("2", "1"), keys("2", "3", "2"), keys("3", "1"));
		Set<String> inUse = ConcurrentHashMap.newKeySet();
		try (Rig rig = new Rig()) {
			rig.inParallel(8, (number) -> {
				for (int i = 0; i < 10; i++) {
					((number < 4) ? this.first : this.second).locks()
						.executeWithoutResult(requests.get(number % 4), (lease) -> {
							assertThat(lease.keys()).hasSize(2).isSorted().allMatch(inUse::add);
							LockSupport.parkNanos(500_000);
							lease.keys().forEach(inUse::remove);
						});
				}
			});
		}
	}

	@Test
	void firstKeyIsReleasedWhenTheWaitForTheSecondEnds() {
		LockRequest both = keys("a", "b").minHoldTime(Duration.ofHours(1));
		this.here.executeWithoutResult(keys("b"), (lease) -> {
			assertThat(this.there.tryAcquire(both, Duration.ofMillis(100))).isEmpty();
			this.here.acquire(keys("a")).close();
			CompletableFuture<Lease> waiter = this.there.acquireAsync(both);
			eventually()
				.until(() -> this.here.tryAcquire("a", Duration.ZERO).map((free) -> free.closeAsync()).isEmpty());
			waiter.cancel(true);
			this.here.acquire(keys("a")).close();
		});
	}

	@Test
	void operatorFindsTheHolderAndFreesTheKeyOnlyWithItsToken() {
		LockAdmin admin = this.second.bean(LockAdmin.class);
		assertThat(admin.inspect("order:1").holders()).isEmpty();
		LockRequest order = LockRequest.of("1").name("order").waitTime(PATIENCE);
		Lease stuck = this.here.acquire(order);
		LockAdmin.Holder holder = admin.inspect("order:1").holders().get(0);
		assertThat(holder.instance()).isEqualTo("first");
		assertThat(holder.remaining()).isBetween(Duration.ofSeconds(10), Duration.ofSeconds(30));
		assertThat(this.first.bean(LockAdmin.class).heldHere()).extracting("key", "lock", "token", "thread")
			.containsExactly(Tuple.tuple("order:1", "order", holder.token(), Thread.currentThread().getName()));

		CompletableFuture<Lease> waiter = this.there.acquireAsync(order);
		assertThatIllegalArgumentException().isThrownBy(() -> admin.forceRelease("order:1", "*"));
		assertThat(admin.forceRelease("order:1", holder.token())).isTrue();
		try (Lease successor = waiter.join()) {
			assertThat(admin.forceRelease("order:1", holder.token())).isFalse();
			assertThatExceptionOfType(LockLostException.class).isThrownBy(stuck::close);
			assertThat(this.here.tryAcquire(successor.keys().get(0), Duration.ZERO)).isEmpty();
		}
	}

	/** Queues one caller for each of that many held keys, and lets them all in. */
	protected void serveWaitersOnDistinctKeys(int count, Runnable whileTheyWait) throws Exception {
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

	protected LockTemplate either(int number) {
		return (number % 2 == 0) ? this.here : this.there;
	}

}
