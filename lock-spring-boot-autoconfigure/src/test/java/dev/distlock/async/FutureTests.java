package dev.distlock.async;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockTemplate;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import dev.distlock.support.SqlDatabase;
import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskExecutor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.fail;

class FutureTests extends SpringTestCase {

	private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "default");

	private final Instance app = start(List.of("distributed-lock.wait-time=40s"), Service.class, Executors.class);

	private final Service service = this.app.bean(Service.class);

	private final CompletableFuture<String> work = new CompletableFuture<>();

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void lockIsHeldUntilTheFutureEndsAndReleasedBeforeTheResult(boolean async) {
		CompletableFuture<String> seen = running(async).thenApply((result) -> result + isLocked("key"));
		assertStaysLocked("key");
		this.work.complete("locked: ");
		assertThat(seen).succeedsWithin(PATIENCE).isEqualTo("locked: false");
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void failureOfTheWorkWinsOverALoss(boolean async) {
		CompletableFuture<String> result = running(async);
		delete("key");
		this.work.completeExceptionally(new IOException());
		assertThat(result).failsWithin(PATIENCE)
			.withThrowableThat()
			.havingCause()
			.isInstanceOf(IOException.class)
			.satisfies((ex) -> assertThat(ex.getSuppressed()).hasExactlyElementsOfTypes(LockLostException.class));
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void lossReplacesTheResult(boolean async) {
		CompletableFuture<String> result = running(async);
		delete("key");
		this.work.complete("done");
		assertThat(result).failsWithin(PATIENCE).withThrowableThat().withCauseInstanceOf(LockLostException.class);
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void cancellingTheResultKeepsTheLockUntilTheWorkItselfEnds(boolean async) {
		running(async).cancel(true);
		assertStaysLocked("key");
		this.work.cancel(true);
		eventually().until(() -> !isLocked("key"));
	}

	@Test
	void asyncMethodRunsOnItsOwnExecutor() throws Exception {
		assertThat(this.service.thread().get()).startsWith("own-");
	}

	@Test
	void methodSeesItsLeaseAndItsExceptionReleases() {
		CompletionStage<String> result = this.service.stage(() -> {
			throw new IllegalStateException(this.app.locks().current().orElseThrow().keys().toString());
		});
		assertThat(result).failsWithin(PATIENCE).withThrowableThat().havingCause().withMessage("[key]");
		assertThat(isLocked("key")).isFalse();
	}

	@Test
	void waitersFromAnEventLoopHoldNoThreadAndLeaveWhenCancelled() {
		try (Lease ignored = rival().acquire("key")) {
			int threads = Thread.activeCount();
			List<CompletableFuture<String>> waiters = Flux.range(0, 1000)
				.publishOn(Schedulers.parallel())
				.map((number) -> this.service.stage(() -> fail("ran")).toCompletableFuture())
				.collectList()
				.block(PATIENCE);
			this.app.awaitWaiters(1000);
			assertThat(Thread.activeCount()).isLessThan(threads + 20);
			waiters.forEach((waiter) -> waiter.cancel(true));
			this.app.awaitIdle();
		}
	}

	@Test
	void nettyEventLoopDoesNotWaitEither() throws Exception {
		EventLoop loop = new DefaultEventLoop();
		this.rig.own(loop::shutdownGracefully);
		CompletionStage<String> result;
		try (Lease ignored = rival().acquire("key")) {
			result = loop.submit(
					() -> this.service.stage(() -> CompletableFuture.completedFuture(Thread.currentThread().getName())))
				.get();
		}
		assertThat(result.toCompletableFuture().get()).startsWith("distlock-");
	}

	@Test
	void methodWritesToTheDatabaseOfItsCallersTenant() {
		Map<Object, Object> databases = new HashMap<>();
		for (String tenant : List.of("default", "acme")) {
			SqlDatabase database = SqlDatabase.create(Dialect.H2);
			database.jdbc().execute("CREATE TABLE note (id INT)");
			databases.put(tenant, database.jdbc().getDataSource());
		}
		AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {

			@Override
			protected Object determineCurrentLookupKey() {
				return TENANT.get();
			}

		};
		routing.setTargetDataSources(databases);
		routing.afterPropertiesSet();
		JdbcTemplate jdbc = new JdbcTemplate(routing);
		Future<Integer> rows = this.rig.async(() -> {
			TENANT.set("acme");
			for (int i = 0; i < 10; i++) {
				CompletionStage<String> chained = this.service.stage(() -> {
					jdbc.update("INSERT INTO note VALUES (1)");
					return CompletableFuture.completedFuture("saved for ");
				}).thenApply((result) -> result + TENANT.get());
				assertThat(chained).succeedsWithin(PATIENCE).isEqualTo("saved for acme");
			}
			return jdbc.queryForObject("SELECT COUNT(*) FROM note", Integer.class);
		});
		assertThat(rows).succeedsWithin(PATIENCE).isEqualTo(10);
	}

	@Test
	void callerThatHoldsTheKeyIsRefusedThroughTheFutureButOneThatHoldsAnotherIsNot() {
		Supplier<CompletionStage<String>> call = () -> this.service
			.stage(() -> CompletableFuture.completedFuture("ran"));
		assertThat(this.app.locks().<CompletionStage<String>, RuntimeException>execute("key", (lease) -> call.get()))
			.failsWithin(Duration.ZERO)
			.withThrowableThat()
			.havingCause()
			.isInstanceOf(IllegalStateException.class)
			.withMessageContainingAll("'key'", "cannot re-enter", "executeAsync");
		this.app.locks().executeWithoutResult("other", (lease) -> assertThat(call.get()).isCompletedWithValue("ran"));
	}

	@Test
	void minimalStageIsAccepted() {
		assertThat(this.service.stage(() -> (CompletableFuture<String>) CompletableFuture.completedStage("done")))
			.succeedsWithin(PATIENCE)
			.isEqualTo("done");
	}

	@Test
	void manyContinuationsCanWaitForFurtherLocks() {
		LockTemplate locks = this.app.locks();
		CountDownLatch all = new CountDownLatch(40);
		List<CompletableFuture<Boolean>> results = IntStream.range(0, 40)
			.mapToObj((number) -> this.app.bean(ReactiveLockTemplate.class)
				.execute("outer" + number, (lease) -> Mono.fromCallable(() -> {
					all.countDown();
					locks.acquireAsync("inner").join().close();
					return all.await(20, TimeUnit.SECONDS);
				}))
				.toFuture())
			.toList();
		assertThat(results).allMatch(CompletableFuture::join);
	}

	@Test
	void publisherBehindADeclaredObjectIsRefusedWhenItAppears() {
		assertThatIllegalArgumentException().isThrownBy(() -> this.service.anything(Mono.never()))
			.withMessageContaining("released too early");
	}

	private CompletableFuture<String> running(boolean async) {
		CompletableFuture<Boolean> started = new CompletableFuture<>();
		Supplier<CompletableFuture<String>> body = () -> {
			started.complete(true);
			return this.work;
		};
		CompletableFuture<String> result = async ? this.service.async(body)
				: this.service.stage(body).toCompletableFuture();
		started.join();
		return result;
	}

	@EnableAsync
	static class Executors {

		@Bean
		TaskExecutor taskExecutor() {
			return new SimpleAsyncTaskExecutor("own-");
		}

	}

	static class Service {

		@DistributedLock(name = "key")
		CompletionStage<String> stage(Supplier<CompletableFuture<String>> body) {
			return body.get();
		}

		@Async
		@DistributedLock(name = "key")
		CompletableFuture<String> async(Supplier<CompletableFuture<String>> body) {
			return body.get();
		}

		@Async
		@DistributedLock(name = "key")
		Future<String> thread() {
			return CompletableFuture.completedFuture(Thread.currentThread().getName());
		}

		@DistributedLock(name = "key")
		Object anything(Object result) {
			return result;
		}

	}

}
