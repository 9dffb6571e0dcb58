package dev.distlock.annotation;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.OnBusy;
import dev.distlock.support.SpringTestCase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.util.Assert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** A retry is never turned away in silence by the minimum hold of the failed attempt. */
class RetryTests extends SpringTestCase {

	private static final List<String> SETTINGS = List.of("distributed-lock.locks.configured.min-hold-time=1m",
			"pause=300ms");

	@ParameterizedTest
	@ValueSource(classes = { Skipping.class, FallingBack.class, Configured.class, OnTheClass.class, Reactive.class })
	void retryThatItsOwnHoldWouldSwallowIsRefused(Class<?> job) {
		assertThatException().isThrownBy(() -> start(SETTINGS, Retrying.class, job))
			.withMessageContainingAll(job.getSimpleName() + ".run", "@Retryable", "minHoldOnlyOnSuccess");
	}

	@Test
	void retryThatGetsInOrFailsAloudRuns() {
		Sound job = start(SETTINGS, Retrying.class, Sound.class).bean(Sound.class);
		List<Consumer<Runnable>> retried = List.of(job::onlyOnSuccess, job::afterTheHold, job::waiting, job::reading,
				(work) -> job.reactive(work).block());
		for (Consumer<Runnable> call : retried) {
			AtomicInteger attempts = new AtomicInteger();
			call.accept(() -> Assert.state(attempts.incrementAndGet() > 1, "first attempt"));
			assertThat(attempts).hasValue(2);
		}
		Runnable failing = () -> Assert.state(false, "failed");
		assertThatException().isThrownBy(() -> job.throwing(failing)).isInstanceOf(LockBusyException.class);
		assertThatException().isThrownBy(() -> job.future(failing).join()).withMessageContaining("failed");
	}

	@Test
	void annotationThatIsNotEnabledRetriesNothing() {
		assertThatException().isThrownBy(start(Skipping.class).bean(Skipping.class)::run).withMessage("failed");
	}

	@EnableResilientMethods
	static class Retrying {

	}

	static class Skipping {

		@Retryable
		@DistributedLock(name = "job", onBusy = OnBusy.SKIP, minHoldTime = "1m")
		void run() {
			throw new IllegalStateException("failed");
		}

	}

	static class FallingBack {

		@Retryable
		@DistributedLock(name = "job", fallback = "instead", minHoldTime = "1m")
		void run() {
		}

		void instead() {
		}

	}

	static class Configured {

		@Retryable
		@DistributedLock(name = "configured", onBusy = OnBusy.SKIP)
		void run() {
		}

	}

	@Retryable
	static class OnTheClass {

		@DistributedLock(name = "job", onBusy = OnBusy.SKIP, minHoldTime = "1m")
		void run() {
		}

	}

	static class Reactive {

		@Retryable
		@DistributedLock(name = "job", onBusy = OnBusy.SKIP, minHoldTime = "1m")
		Mono<Void> run() {
			return Mono.empty();
		}

	}

	@Retryable(delay = 1, maxRetries = 1)
	static class Sound {

		@DistributedLock(name = "a", onBusy = OnBusy.SKIP, minHoldTime = "1m", minHoldOnlyOnSuccess = true)
		void onlyOnSuccess(Runnable work) {
			work.run();
		}

		@DistributedLock(name = "b", onBusy = OnBusy.SKIP, minHoldTime = "1m", minHoldOnlyOnSuccess = true)
		Mono<Void> reactive(Runnable work) {
			return Mono.fromRunnable(work);
		}

		@Retryable(delayString = "${pause}")
		@DistributedLock(name = "c", onBusy = OnBusy.SKIP, minHoldTime = "50ms")
		void afterTheHold(Runnable work) {
			work.run();
		}

		@DistributedLock(name = "d", onBusy = OnBusy.SKIP, minHoldTime = "50ms", waitTime = "40s")
		void waiting(Runnable work) {
			work.run();
		}

		@DistributedLock(name = "shared", onBusy = OnBusy.SKIP, minHoldTime = "1m", mode = LockMode.SHARED)
		void reading(Runnable work) {
			work.run();
		}

		@DistributedLock(name = "e", minHoldTime = "1m", waitTime = "0")
		void throwing(Runnable work) {
			work.run();
		}

		@DistributedLock(name = "f", onBusy = OnBusy.SKIP, minHoldTime = "1m")
		CompletableFuture<Void> future(Runnable work) {
			work.run();
			return CompletableFuture.completedFuture(null);
		}

	}

}
