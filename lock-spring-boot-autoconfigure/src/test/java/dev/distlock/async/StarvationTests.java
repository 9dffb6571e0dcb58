package dev.distlock.async;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Users' code that blocks delays neither another lock's loss nor a time limit. */
class StarvationTests extends SpringTestCase {

	private final CompletableFuture<Boolean> unblocked = new CompletableFuture<>();

	private final AtomicInteger blocked = new AtomicInteger();

	private final Instance app = start(List.of("distributed-lock.lease-time=3s", "distributed-lock.wait-time=40s"),
			Service.class);

	private final Service service = this.app.bean(Service.class);

	@AfterEach
	void unblock() {
		this.unblocked.complete(true);
	}

	@ParameterizedTest
	@ValueSource(ints = { 16, 250 })
	void listenersThatBlockDoNotDelayAPublishersLoss(int listeners) {
		try (Lease lease = this.app.locks().acquire("noisy")) {
			IntStream.range(0, listeners).forEach((i) -> lease.onLost(this::block));
			lose(lease);
			eventually().until(() -> this.blocked.get() >= 16);
			assertLossCancelsAPublisher();
		}
		catch (LockLostException expected) {
			assertThat(this.blocked).hasValueLessThanOrEqualTo(200);
		}
	}

	@Test
	void workRunsOnABoundedPoolThatDelaysNoLimitAndNoNestedLock() {
		Sinks.Empty<Void> cancelled = Sinks.empty();
		Flux<Object> running = this.app.bean(ReactiveLockTemplate.class)
			.executeMany("running", (lease) -> Flux.never().doOnSubscribe((it) -> cancelled.tryEmitEmpty()));
		CompletableFuture<?> publisher = running.then().toFuture();
		cancelled.asMono().block(PATIENCE);
		List<CompletableFuture<String>> callers = IntStream.range(0, 600)
			.mapToObj((number) -> this.service.run("key" + number, () -> {
				block();
				this.service.run("nested" + number, () -> {
				}).join();
			}))
			.toList();
		eventually().until(() -> this.app.holding() == 601 && this.blocked.get() >= 200);

		assertThat(this.app.locks().acquireAsync(LockRequest.of("key0").waitTime(Duration.ofMillis(200))))
			.failsWithin(PATIENCE)
			.withThrowableThat()
			.withCauseInstanceOf(LockBusyException.class);
		delete("running");
		assertThat(publisher).failsWithin(PATIENCE).withThrowableThat().withCauseInstanceOf(LockLostException.class);
		assertThat(this.blocked).hasValue(200);
		unblock();
		assertThat(CompletableFuture.allOf(callers.toArray(CompletableFuture[]::new))).succeedsWithin(PATIENCE);
	}

	@Test
	void resultsThatFillTheirPoolCanWaitForFurtherLocks() {
		CompletableFuture<Boolean> chained = new CompletableFuture<>();
		List<CompletableFuture<String>> callers = IntStream.range(0, 220)
			.mapToObj((number) -> this.service.run("key" + number, chained::join).thenApply((result) -> {
				block();
				return this.service.run("next" + number, chained::join).join();
			}))
			.toList();
		chained.complete(true);
		eventually().until(() -> this.blocked.get() >= 200);
		unblock();
		assertThat(CompletableFuture.allOf(callers.toArray(CompletableFuture[]::new))).succeedsWithin(PATIENCE);
	}

	@Test
	void applicationCanReplaceThePoolAndWhatThatRejectsStillRuns() {
		Instance own = start(Service.class, OwnPool.class);
		Supplier<String> thread = () -> own.bean(Service.class).run("key", () -> {
		}).join();
		assertThat(thread.get()).startsWith("locked-");
		own.context().getBean("distributedLockTaskExecutor", ThreadPoolTaskExecutor.class).shutdown();
		assertThat(thread.get()).startsWith("distlock-");
	}

	@ParameterizedTest
	@ValueSource(strings = { "lettuce", "jedis" })
	void limitsDoNotNeedTheJdksDelayThread(String client) {
		Instance app = start(List.of("spring.data.redis.client-type=" + client, "spring.data.redis.timeout=10m",
				"distributed-lock.command-timeout=1s"));
		Lease lease = app.locks().acquire("key");
		CompletableFuture.delayedExecutor(0, TimeUnit.SECONDS, Runnable::run).execute(this::block);
		eventually().until(() -> this.blocked.get() == 1);
		this.redis.freeze();
		try {
			assertThat(this.rig.async(() -> app.bean(LockAdmin.class).inspect("key")))
				.failsWithin(Duration.ofSeconds(20))
				.withThrowableThat()
				.withCauseInstanceOf(LockUnavailableException.class);
			assertThat(lease.closeAsync()).succeedsWithin(Duration.ofSeconds(20));
		}
		finally {
			this.redis.thaw();
		}
	}

	private void assertLossCancelsAPublisher() {
		Sinks.One<String> work = Sinks.one();
		CompletableFuture<String> result = this.app.bean(ReactiveLockTemplate.class)
			.execute("key", (lease) -> work.asMono())
			.toFuture();
		eventually().until(() -> work.currentSubscriberCount() == 1);
		delete("key");
		assertThat(result).failsWithin(Duration.ofSeconds(20))
			.withThrowableThat()
			.withCauseInstanceOf(LockLostException.class);
	}

	private void block() {
		this.blocked.incrementAndGet();
		this.unblocked.join();
	}

	static class OwnPool {

		@Bean(defaultCandidate = false)
		ThreadPoolTaskExecutor distributedLockTaskExecutor() {
			return new ThreadPoolTaskExecutorBuilder().corePoolSize(50).threadNamePrefix("locked-").build();
		}

	}

	static class Service {

		private final LockTemplate locks;

		Service(LockTemplate locks) {
			this.locks = locks;
		}

		CompletableFuture<String> run(String key, Runnable work) {
			return this.locks.executeAsync(key, (lease) -> {
				work.run();
				return CompletableFuture.completedFuture(Thread.currentThread().getName());
			});
		}

	}

}
