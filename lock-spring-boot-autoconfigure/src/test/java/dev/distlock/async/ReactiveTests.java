package dev.distlock.async;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.kotlin.Coroutines;
import dev.distlock.kotlin.CoroutinesKt;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class ReactiveTests extends SpringTestCase {

	private final Instance app = start(List.of("distributed-lock.wait-time=40s", "distributed-lock.lease-time=1500ms"),
			Service.class, Coroutines.class, InnerAspect.class);

	private final Service service = this.app.bean(Service.class);

	private final Sinks.One<String> work = Sinks.one();

	@ParameterizedTest
	@EnumSource
	void lockIsHeldUntilTheWorkEndsAndReleasedBeforeTheResult(Style style) {
		CompletableFuture<Boolean> lockedDownstream = running(style).thenApply((result) -> isLocked("key"));
		assertStaysLocked("key");
		this.work.tryEmitValue("done");
		assertThat(lockedDownstream).succeedsWithin(PATIENCE).isEqualTo(false);
	}

	@ParameterizedTest
	@EnumSource
	void lockIsReleasedBeforeAnError(Style style) {
		CompletableFuture<String> seen = running(style).exceptionally((ex) -> ex.getMessage() + isLocked("key"));
		this.work.tryEmitError(new IllegalStateException("locked: "));
		assertThat(seen).succeedsWithin(PATIENCE).isEqualTo("locked: false");
	}

	@ParameterizedTest
	@EnumSource
	void cancellationStopsTheWorkAndReleases(Style style) {
		running(style).cancel(true);
		eventually().until(() -> !isLocked("key") && this.work.currentSubscriberCount() == 0);
	}

	@ParameterizedTest
	@EnumSource
	void lossCancelsTheWork(Style style) {
		CompletableFuture<String> result = running(style);
		delete("key");
		assertThat(result).failsWithin(PATIENCE).withThrowableThat().withCauseInstanceOf(LockLostException.class);
		eventually().until(() -> this.work.currentSubscriberCount() == 0);
	}

	@Test
	void eachSubscriptionTakesTheLockAndOneThreadsExcludeEachOther() {
		Mono<String> locked = this.service.mono("key", this.work.asMono());
		assertThat(isLocked("key")).isFalse();
		CompletableFuture<List<String>> both = Flux.merge(locked, locked).collectList().toFuture();
		this.app.awaitWaiters(1);
		eventually().during(Duration.ofMillis(100)).until(() -> this.work.currentSubscriberCount() == 1);
		this.work.tryEmitValue("done");
		assertThat(both).succeedsWithin(PATIENCE).isEqualTo(List.of("done", "done"));
		assertThat(this.app.bean(InnerAspect.class).keys).containsExactly("key", "key");
	}

	@ParameterizedTest
	@EnumSource
	void everyStyleReentersEveryOtherAlsoAfterAChangeOfThread(Style outer) {
		for (Style inner : Style.values()) {
			Mono<String> nested = inner.lock(this.app, Mono.just("done")).delaySubscription(Duration.ofMillis(1));
			assertThat(outer.lock(this.app, this.service.mono("other", nested)).toFuture()).as(inner.name())
				.succeedsWithin(Duration.ofSeconds(10))
				.isEqualTo("done");
		}
	}

	@Test
	void contextHasTheInnermostLease() {
		Mono<String> inner = this.app.bean(ReactiveLockTemplate.class).current().map((lease) -> lease.keys().get(0));
		assertThat(this.service.mono("other", Style.SUSPEND.lock(this.app, inner)).block(PATIENCE)).isEqualTo("key");
	}

	@Test
	void rxJavaReentersThroughItsOwnOperators() {
		Single<String> inner = this.service.single(Mono.just("done")).map(String::strip);
		Single<String> chain = Observable.timer(1, TimeUnit.MILLISECONDS)
			.concatMapSingle((tick) -> inner)
			.firstOrError()
			.flatMap((first) -> inner.zipWith(inner, String::concat))
			.toFlowable()
			.flatMapSingle((second) -> inner)
			.switchMapSingle((third) -> inner)
			.concatMap((fourth) -> inner.toFlowable())
			.ignoreElements()
			.andThen(inner)
			.retry(1);
		assertThat(this.service.around(chain).toCompletionStage()).succeedsWithin(Duration.ofSeconds(10))
			.isEqualTo("done");
	}

	@ParameterizedTest
	@EnumSource(names = { "MONO", "SINGLE" })
	void subscriptionThatIsOnlyStartedUnderALockWaitsForIt(Style style) {
		CompletableFuture<String> beside = new CompletableFuture<>();
		Mono<String> starting = Mono.defer(() -> {
			style.lock(this.app, Mono.just("beside")).subscribe(beside::complete);
			return this.work.asMono();
		});
		style.lock(this.app, starting).subscribe();
		this.app.awaitWaiters(1);
		assertThat(beside).isNotDone();
		this.work.tryEmitValue("done");
		assertThat(beside).succeedsWithin(PATIENCE);
	}

	@Test
	void cancelledSubscriberLeavesTheLine() {
		try (Lease ignored = rival().acquire("key")) {
			Disposable waiter = this.service.mono("key", this.work.asMono()).subscribe();
			this.app.awaitWaiters(1);
			waiter.dispose();
			this.app.awaitIdle();
		}
	}

	@Test
	void cancellationDoesNotReleaseUnderCodeThatIsStillRunning() {
		CompletableFuture<String> started = new CompletableFuture<>();
		CompletableFuture<String> finish = new CompletableFuture<>();
		Disposable running = this.service.mono("key", Mono.fromCallable(() -> started.complete("") + finish.join()))
			.subscribe();
		started.join();
		running.dispose();
		assertStaysLocked("key");
		finish.complete("");
		eventually().until(() -> !isLocked("key"));
	}

	@Test
	void cancellationsAtRandomMomentsLeaveNothingHeld() throws Exception {
		this.rig.inParallel(4, (number) -> {
			Random random = new Random(number);
			for (int i = 0; i < 500; i++) {
				Disposable running = this.service.mono("key" + i % 3, Mono.never()).subscribe();
				LockSupport.parkNanos(random.nextInt(400_000));
				running.dispose();
			}
		});
		this.app.awaitIdle();
		eventually().until(() -> this.redis.keys("*").isEmpty());
	}

	@Test
	void lossFoundOnlyByTheReleaseReplacesTheResult() {
		Mono<String> deleting = Mono.just("done").doOnNext((done) -> delete("key"));
		assertThatExceptionOfType(LockLostException.class).isThrownBy(this.service.mono("key", deleting)::block);
	}

	@Test
	void suspendFunctionsSkipAndFallBack() {
		try (Lease ignored = rival().acquire("key")) {
			assertThat(CoroutinesKt.whileBusy(this.app.bean(Coroutines.class)).block(PATIENCE))
				.isEqualTo("key LockBusyException");
		}
	}

	private CompletableFuture<String> running(Style style) {
		CompletableFuture<String> result = style.lock(this.app, this.work.asMono()).toFuture();
		eventually().until(() -> this.work.currentSubscriberCount() == 1);
		return result;
	}

	enum Style {

		TEMPLATE, MONO, FLUX, SINGLE, FLOWABLE, COMPLETABLE, SUSPEND, FLOW, JDK_FLOW;

		Mono<String> lock(Instance app, Mono<String> work) {
			Service service = app.bean(Service.class);
			return switch (this) {
				case TEMPLATE -> app.bean(ReactiveLockTemplate.class).execute("key", (lease) -> work);
				case MONO -> service.mono("key", work);
				case FLUX -> service.flux(work).single();
				case SINGLE -> Mono.from(service.single(work).toFlowable());
				case FLOWABLE -> Flux.from(service.flowable(work)).single();
				case COMPLETABLE -> Mono.from(service.completable(work).toSingleDefault("done").toFlowable());
				case JDK_FLOW -> JdkFlowAdapter.flowPublisherToFlux(service.flow(work)).single();
				case SUSPEND -> CoroutinesKt.viaSuspend(app.bean(Coroutines.class), work);
				case FLOW -> CoroutinesKt.viaFlow(app.bean(Coroutines.class), work);
			};
		}

	}

	/** Stands for any advice inside the lock, such as a reactive transaction. */
	@Aspect
	static class InnerAspect {

		final List<String> keys = new CopyOnWriteArrayList<>();

		@Before("execution(* dev.distlock..Service.mono(..)) && args(key, ..)")
		void record(String key) {
			this.keys.add(key);
		}

	}

	static class Service {

		@DistributedLock(key = "#key")
		Mono<String> mono(String key, Mono<String> work) {
			return work;
		}

		@DistributedLock(name = "key")
		Flux<String> flux(Mono<String> work) {
			return work.flux();
		}

		@DistributedLock(name = "key")
		Single<String> single(Mono<String> work) {
			return Single.fromPublisher(work);
		}

		@DistributedLock(name = "key")
		Single<String> around(Single<String> work) {
			return work;
		}

		@DistributedLock(name = "key")
		Flow.Publisher<String> flow(Mono<String> work) {
			return JdkFlowAdapter.publisherToFlowPublisher(work);
		}

		@DistributedLock(name = "key")
		Flowable<String> flowable(Mono<String> work) {
			return Flowable.fromPublisher(work);
		}

		@DistributedLock(name = "key")
		Completable completable(Mono<String> work) {
			return Completable.fromPublisher(work);
		}

	}

}
