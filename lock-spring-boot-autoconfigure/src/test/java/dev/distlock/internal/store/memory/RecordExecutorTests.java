package dev.distlock.internal.store.memory;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.record.Connector;
import dev.distlock.internal.store.record.CustomStore;
import dev.distlock.internal.store.record.PlainRecordStore;
import dev.distlock.internal.store.record.RecordExecutor;
import dev.distlock.internal.store.record.RecordStore;
import dev.distlock.spi.LockStore;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import org.springframework.aop.framework.ProxyFactory;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** What the executor adds to any record store. */
@Timeout(30)
class RecordExecutorTests {

	private static final Duration LEASE = Duration.ofMinutes(1);

	private static final AcquireOptions FIRST_TRY = new AcquireOptions(true, false);

	private static final AcquireOptions IN_A_CROWD = new AcquireOptions(false, true, 10_000);

	private static final HoldId FIRST = HoldId.of("first", "1".repeat(32), 1, Mode.EXCLUSIVE);

	private static final HoldId SECOND = HoldId.of("second", "2".repeat(32), 1, Mode.EXCLUSIVE);

	private final MemoryLockStore records = new MemoryLockStore();

	private final LockExecutor direct = executor((work) -> work.accept(new PlainRecordStore(this.records, "")),
			PATIENCE);

	private final AtomicInteger hangingReads = new AtomicInteger();

	private final CompletableFuture<Boolean> testEnded = new CompletableFuture<>();

	@AfterEach
	void endReads() {
		this.testEnded.complete(true);
	}

	@Test
	void lateWriteDoesNotOverwriteTheNextHolder() {
		this.direct.acquire("key", FIRST, LEASE, FIRST_TRY).join();
		LockExecutor late = executorThatRunsBefore("replace", () -> {
			this.direct.evict("key", FIRST).join();
			this.direct.acquire("key", SECOND, LEASE, FIRST_TRY).join();
		});
		assertThat(late.renew("key", FIRST, LEASE.multipliedBy(2)).join()).isFalse();
		assertThat(this.direct.renew("key", SECOND, LEASE).join()).isTrue();
	}

	/** What a read shows may be a write that a failover will undo. */
	@Test
	void repeatedCommandSucceedsOnlyAfterAWriteOfItsOwn() {
		JobStore.Entry claim = new JobStore.Entry("job", 1, "claimed");
		this.direct.acquire("key", FIRST, LEASE.multipliedBy(10), FIRST_TRY).join();
		this.direct.jobs().write(claim, LEASE).join();
		LockExecutor readOnly = executorThatRunsBefore("replace", () -> {
			throw new IllegalStateException("No majority");
		});
		assertThat(List.of(readOnly.acquire("key", FIRST, LEASE, FIRST_TRY), readOnly.renew("key", FIRST, LEASE),
				readOnly.swap("key", SECOND, FIRST, Duration.ZERO), readOnly.jobs().write(claim, LEASE)))
			.allSatisfy((reply) -> assertThat(reply).failsWithin(PATIENCE)
				.withThrowableThat()
				.withMessageContaining("No majority"));
	}

	@Test
	void renewalsOvertakeTheOtherCommandsOldestFirst() {
		CompletableFuture<Boolean> connected = new CompletableFuture<>();
		LockExecutor executor = executorThatWaitsFor(connected, PATIENCE);
		List<String> answered = new CopyOnWriteArrayList<>();
		CompletableFuture<?> acquisition = executor.acquire("other", SECOND, LEASE, FIRST_TRY)
			.thenRun(() -> answered.add("acquire"));
		executor.renew("older", FIRST, LEASE).thenRun(() -> answered.add("older renewal"));
		executor.renew("newer", FIRST, LEASE).thenRun(() -> answered.add("newer renewal"));
		connected.complete(true);
		acquisition.join();
		assertThat(answered).containsExactly("older renewal", "newer renewal", "acquire");
	}

	@Test
	void crowdOfPollsDelaysAnotherCommandByOneBatchAtMost() {
		CompletableFuture<Boolean> connected = new CompletableFuture<>();
		AtomicInteger batches = new AtomicInteger();
		RecordStore store = storeThatRunsBefore("readAll", batches::incrementAndGet);
		LockExecutor executor = executor((work) -> {
			connected.join();
			work.accept(store);
		}, PATIENCE);
		List<CompletableFuture<?>> polls = IntStream.range(0, 1000)
			.<CompletableFuture<?>>mapToObj(
					(i) -> executor.acquire("key" + i, FIRST, LEASE, new AcquireOptions(false, true)))
			.toList();
		CompletableFuture<Integer> overtakenBy = executor.acquire("free", SECOND, LEASE, FIRST_TRY)
			.thenApply((won) -> batches.get());
		connected.complete(true);
		assertThat(overtakenBy.join()).isOne();
		assertThat(polls).allMatch((poll) -> poll.join().equals(AcquireResult.WON));
	}

	@Test
	void pollsTakeOnlyAFewOfTheThreads() {
		LockExecutor executor = executorWhoseReadsHang(PATIENCE);
		for (int i = 1; i <= 5; i++) {
			int running = Math.min(i, 4);
			executor.acquire("key" + i, FIRST, LEASE, IN_A_CROWD);
			eventually().until(() -> this.hangingReads.get() == running);
		}
		assertThat(executor.acquire("free", FIRST, LEASE, FIRST_TRY).join()).isEqualTo(AcquireResult.WON);
		eventually().during(Duration.ofMillis(200))
			.atMost(Duration.ofSeconds(10))
			.until(() -> this.hangingReads.get() == 4);
	}

	@Test
	void pollsThatHangGiveWayAtTheirTimeLimit() {
		LockExecutor executor = executorWhoseReadsHang(Duration.ofMillis(200));
		eventually().until(() -> {
			executor.acquire("key", FIRST, LEASE, IN_A_CROWD);
			return this.hangingReads.get() > 4;
		});
	}

	private LockExecutor executorWhoseReadsHang(Duration timeout) {
		RecordStore store = storeThatRunsBefore("read", () -> {
			this.hangingReads.incrementAndGet();
			this.testEnded.join();
		});
		return new CustomStore(store.locks(), new Prefixes("", Map.of()), timeout);
	}

	@Test
	void releasesAndFencingTokensOfOneKeyTakeTurnsAndSoDoNotConflict() {
		AtomicInteger writes = new AtomicInteger();
		LockExecutor executor = new CustomStore(storeThatRunsBefore("replace", () -> {
			writes.incrementAndGet();
			LockSupport.parkNanos(1_000_000);
		}).locks(), new Prefixes("", Map.of()), PATIENCE);
		List<HoldId> readers = IntStream.range(0, 10)
			.mapToObj((i) -> HoldId.of("first", "1".repeat(32), i, Mode.READER))
			.toList();
		readers.forEach((id) -> this.direct.acquire("key", id, LEASE, FIRST_TRY).join());
		assertThat(readers.stream().map((id) -> executor.fence("key", id, 1)).toList()).map(CompletableFuture::join)
			.isSorted();
		assertThat(readers.stream().map((id) -> executor.release("key", id, Duration.ZERO)).toList())
			.allMatch(CompletableFuture::join);
		// The last release deletes the record.
		assertThat(writes).hasValue(10 + 9);
	}

	@Test
	void commandThatAFailedBatchLeftInTheQueueMayHaveRun() {
		CompletableFuture<Boolean> connected = new CompletableFuture<>();
		RecordStore broken = storeThatRunsBefore("readAll", () -> {
			throw new IllegalStateException("A test");
		});
		Semaphore onlyConnection = new Semaphore(1);
		LockExecutor executor = executor((work) -> {
			connected.join();
			onlyConnection.acquireUninterruptibly();
			work.accept(broken);
		}, Duration.ofSeconds(2));
		CompletableFuture<Boolean> renewal = executor.renew("key", FIRST, LEASE);
		executor.renew("other", FIRST, LEASE);
		connected.complete(true);
		assertThat(renewal.handle((held, failure) -> StoreException.from(failure).mayHaveRun()).join()).isTrue();
		onlyConnection.release();
	}

	@Test
	void waiterInACrowdAsksSeldomAndItsPlaceLastsWithoutAWrite() {
		this.direct.acquire("key", FIRST, LEASE, FIRST_TRY).join();
		this.direct.acquire("key", SECOND, LEASE, IN_A_CROWD).join();
		Object version = this.records.read("key").version();
		eventually().until(() -> {
			AcquireResult.Refused refusal = (AcquireResult.Refused) this.direct
				.acquire("key", SECOND, LEASE, IN_A_CROWD)
				.join();
			return refusal.retryIn().toMillis() > 300;
		});
		assertThat(this.records.read("key").version()).isSameAs(version);
	}

	@Test
	void longPlaceOfADeadWaiterKeepsAFreeKeyOnlyBriefly() {
		this.direct.acquire("key", FIRST, LEASE, FIRST_TRY).join();
		this.direct.acquire("key", SECOND, LEASE, IN_A_CROWD).join();
		this.direct.release("key", FIRST, Duration.ZERO).join();
		assertThat(this.direct.acquire("key", FIRST, LEASE, FIRST_TRY).join()).isNotEqualTo(AcquireResult.WON);
		eventually().atMost(Duration.ofSeconds(15))
			.until(() -> this.direct.acquire("key", FIRST, LEASE, FIRST_TRY).join().equals(AcquireResult.WON));
	}

	@Test
	void commandThatGotNoConnectionInTimeNeverRuns() {
		CompletableFuture<Boolean> connected = new CompletableFuture<>();
		LockExecutor executor = executorThatWaitsFor(connected, Duration.ofSeconds(1));
		StoreException failure = executor.acquire("key", FIRST, LEASE, FIRST_TRY)
			.handle((result, thrown) -> StoreException.from(thrown))
			.join();
		assertThat(failure.kind()).isEqualTo(StoreException.Kind.NOT_RUN);
		connected.complete(true);
		assertThat(executor.acquire("key", SECOND, LEASE, FIRST_TRY).join()).isEqualTo(AcquireResult.WON);
	}

	@Test
	void errorFailsItsCommandAtOnce() {
		LockExecutor executor = executorThatRunsBefore("insert", () -> {
			throw new OutOfMemoryError("A test");
		});
		assertThat(executor.acquire("key", FIRST, LEASE, FIRST_TRY)).failsWithin(Duration.ofSeconds(10))
			.withThrowableThat()
			.withCauseInstanceOf(StoreException.class);
		assertThat(executor.inspect("key").join().holders()).isEmpty();
	}

	@Test
	void storeWhoseWritesHangIsReachedAtOnce() {
		CompletableFuture<Boolean> writable = new CompletableFuture<>();
		LockExecutor executor = executorThatRunsBefore("insert", writable::join);
		try {
			assertThat(executor.reaches("key")).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(true);
		}
		finally {
			writable.complete(true);
		}
	}

	private LockExecutor executorThatRunsBefore(String method, Runnable action) {
		RecordStore store = storeThatRunsBefore(method, action);
		return executor((work) -> work.accept(store), PATIENCE);
	}

	private RecordStore storeThatRunsBefore(String method, Runnable action) {
		ProxyFactory store = new ProxyFactory(this.records);
		store.addAdvice((MethodInterceptor) (call) -> {
			if (call.getMethod().getName().equals(method)) {
				action.run();
			}
			return call.proceed();
		});
		return new PlainRecordStore((LockStore) store.getProxy(), "");
	}

	private LockExecutor executorThatWaitsFor(CompletableFuture<?> connected, Duration timeout) {
		return executor((work) -> {
			connected.join();
			work.accept(new PlainRecordStore(this.records, ""));
		}, timeout);
	}

	private static LockExecutor executor(Connector connector, Duration timeout) {
		return new RecordExecutor(connector, Capabilities.all("The store"), new Prefixes("", Map.of()),
				new RecordExecutor.Limits(1, 10, Duration.ofMillis(20), timeout));
	}

}
