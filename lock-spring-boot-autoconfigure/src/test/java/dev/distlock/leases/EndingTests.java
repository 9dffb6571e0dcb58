package dev.distlock.leases;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import dev.distlock.support.Puppet;
import dev.distlock.support.Slow;
import dev.distlock.support.SpringTestCase;
import io.reactivex.rxjava3.core.Single;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** A lock ends with its work, however that ends, and not before its minimum. */
@ExtendWith(OutputCaptureExtension.class)
class EndingTests extends SpringTestCase {

	private final Instance app = start(Service.class);

	private final Service service = this.app.bean(Service.class);

	private final LockTemplate locks = this.app.locks();

	@ParameterizedTest(name = "{index}")
	@MethodSource
	void fatalErrorOfAPublisherIsSignalledAndReleases(Flux<Object> work) {
		assertThat(this.service.flux(work).limitRate(1).then().toFuture()).failsWithin(Duration.ofSeconds(10))
			.withThrowableThat()
			.withRootCauseInstanceOf(LinkageError.class);
		assertThat(isLocked("key")).isFalse();
	}

	static Stream<Flux<Object>> fatalErrorOfAPublisherIsSignalledAndReleases() {
		return Stream.of(Mono.fromCallable(EndingTests::fatal).flux(),
				Flux.just(1, 2, 3).map((number) -> (number < 3) ? number : fatal()),
				Flux.from(Single.fromCallable(EndingTests::fatal).toFlowable()));
	}

	@Test
	void fatalErrorOfTheSubscriberReleases() {
		Sinks.Empty<Void> reached = Sinks.empty();
		this.service.flux(Flux.<Object>just(1).concatWith(Flux.never())).subscribe((value) -> {
			reached.tryEmitEmpty();
			fatal();
		});
		reached.asMono().block(PATIENCE);
		this.app.awaitIdle();
	}

	private static Object fatal() {
		throw new NoClassDefFoundError("on purpose");
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	@Slow
	void stackOverflowReleases(boolean sameKey) throws Exception {
		for (int padding = 0; padding < 12; padding++) {
			int frames = 7 * padding;
			FutureTask<Object> call = new FutureTask<>(() -> below(frames, () -> recurse(sameKey, 0)));
			// It must outlive the check, since the end of a thread frees its locks too.
			CountDownLatch checked = new CountDownLatch(1);
			new Thread(null, new FutureTask<>(() -> {
				call.run();
				return checked.await(1, TimeUnit.MINUTES);
			}), "small", 300_000).start();
			assertThatException().isThrownBy(call::get).withCauseInstanceOf(StackOverflowError.class);
			this.app.awaitIdle();
			checked.countDown();
		}
		eventually().until(() -> this.redis.keys("*").isEmpty());
	}

	private static Object below(int frames, Supplier<Object> work) {
		return (frames == 0) ? work.get() : below(frames - 1, work);
	}

	private Object recurse(boolean sameKey, int depth) {
		return this.service.run(sameKey ? "key" : "key" + depth, () -> recurse(sameKey, depth + 1));
	}

	@Test
	@SuppressWarnings("LockNotBeforeTry")
	void lockOfAThreadThatEndedIsLoggedAndFreedButAnAcquiredLeaseStays(CapturedOutput log) throws Exception {
		FutureTask<Lease> work = new FutureTask<>(() -> {
			Lease lease = this.locks.acquire("acquired");
			this.locks.executeWithoutResult("key", (outer) -> this.locks.asLock("key").lock());
			this.locks.asLock("key").lock();
			return lease;
		});
		new Thread(work, "careless").start();
		try (Lease acquired = work.get()) {
			eventually().atMost(Duration.ofSeconds(10))
				.until(() -> !isLocked("key") && log.getAll().contains("'careless' ended"));
			assertThat(acquired.isHeld()).isTrue();
		}
	}

	@Test
	@Slow
	void minimumHoldOfAWriterAndOfAReaderOutlastsACrash() throws Exception {
		ChildJvm holder = this.rig.own(Puppet.start(this.redis, "distributed-lock.lease-time=1s",
				"distributed-lock.locks.job.min-hold-time=1h"));
		holder.ask("hold written job");
		holder.ask("read read job");
		holder.close();
		for (String key : List.of("job:written", "job:read")) {
			assertThat(rival().tryAcquire(key, Duration.ofMillis(1500))).isEmpty();
			assertThat(this.redis.<Long>call((it) -> it.ttl("lock:" + key))).isBetween(3500L, 3600L);
		}
	}

	@Test
	void minimumIsNotSecuredWhileALaterKeyIsAwaited() {
		try (Lease ignored = rival().acquire("b")) {
			CompletableFuture<Lease> waiter = this.locks
				.acquireAsync(LockRequest.of(List.of("a", "b")).minHoldTime(Duration.ofHours(1)).waitTime(PATIENCE));
			eventually().until(() -> this.redis.queued() == 1);
			assertThat(this.redis.<Long>call((it) -> it.ttl("lock:a"))).isLessThanOrEqualTo(30);
			waiter.cancel(false);
		}
	}

	@Test
	void waitMayBeForEver() throws Exception {
		LockRequest request = LockRequest.of(List.of("a", "b")).fenced().waitTime(ChronoUnit.FOREVER.getDuration());
		Future<Boolean> waiter = rival().execute("b", (lease) -> {
			Future<Boolean> started = this.rig.async(() -> this.locks.execute(request, Lease::isHeld));
			eventually().until(() -> started.isDone() || this.redis.queued() == 1);
			return started;
		});
		assertThat(waiter.get()).isTrue();
	}

	static class Service {

		@DistributedLock(name = "key")
		Flux<Object> flux(Flux<Object> work) {
			return work;
		}

		@DistributedLock(key = "#key")
		Object run(String key, Supplier<Object> work) {
			return work.get();
		}

	}

}
