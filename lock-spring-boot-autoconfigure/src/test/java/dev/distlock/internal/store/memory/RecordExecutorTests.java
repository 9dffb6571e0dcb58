package dev.distlock.internal.store.memory;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.record.Connector;
import dev.distlock.internal.store.record.RecordExecutor;
import dev.distlock.internal.store.record.RecordStore;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import org.springframework.aop.framework.ProxyFactory;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

/** What the executor adds to any record store. */
@Timeout(30)
class RecordExecutorTests {

	private static final Duration LEASE = Duration.ofMinutes(1);

	private static final AcquireOptions FIRST_TRY = new AcquireOptions(true, false);

	private static final HoldId FIRST = HoldId.of("first", "1".repeat(32), 1, Mode.EXCLUSIVE);

	private static final HoldId SECOND = HoldId.of("second", "2".repeat(32), 1, Mode.EXCLUSIVE);

	private final MemoryRecordStore records = new MemoryRecordStore();

	private final LockExecutor direct = executor((work) -> work.accept(this.records), PATIENCE);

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
		LockExecutor executor = executorThatRunsBefore("checkWritable", writable::join);
		try {
			assertThat(executor.reaches("key")).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(true);
		}
		finally {
			writable.complete(true);
		}
	}

	private LockExecutor executorThatRunsBefore(String method, Runnable action) {
		ProxyFactory store = new ProxyFactory(this.records);
		store.addAdvice((MethodInterceptor) (call) -> {
			if (call.getMethod().getName().equals(method)) {
				action.run();
			}
			return call.proceed();
		});
		return executor((work) -> work.accept((RecordStore) store.getProxy()), PATIENCE);
	}

	private LockExecutor executorThatWaitsFor(CompletableFuture<?> connected, Duration timeout) {
		return executor((work) -> {
			connected.join();
			work.accept(this.records);
		}, timeout);
	}

	private static LockExecutor executor(Connector connector, Duration timeout) {
		return new RecordExecutor(connector, Capabilities.all("The store"), new Prefixes("", Map.of()),
				new RecordExecutor.Limits(1, 10, Duration.ofMillis(20), timeout));
	}

}
