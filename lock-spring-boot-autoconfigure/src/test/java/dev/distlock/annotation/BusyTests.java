package dev.distlock.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockException;
import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnBusy;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import io.reactivex.rxjava3.core.Maybe;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.core.annotation.AliasFor;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.fail;

/** Skipping, fallbacks and conditions. */
class BusyTests extends SpringTestCase {

	private final Instance app = start(
			List.of("distributed-lock.wait-time=10m", "distributed-lock.locks.PatientJob.wait-time=40s"),
			Service.class);

	private final Service service = this.app.bean(Service.class);

	@Test
	void skipReturnsTheEmptyValueWithoutWaiting() {
		rival().executeWithoutResult("key", (lease) -> {
			this.service.nothing(() -> fail("ran"));
			assertThat(this.service.optional()).isEmpty();
			assertThat(this.service.future()).succeedsWithin(PATIENCE).isEqualTo(Optional.empty());
			assertThat(this.service.mono().blockOptional()).isEmpty();
			assertThat(this.service.flux().toIterable()).isEmpty();
			assertThat(this.service.maybe().blockingGet()).isNull();
		});
		assertThat(this.service.optional()).contains("ran");
	}

	@Test
	void skipWaitsIfTheLockHasAWaitTimeOfItsOwn() throws Exception {
		Future<Optional<String>> result = rival().execute("patient-job", (lease) -> {
			Future<Optional<String>> waiter = this.rig.async(this.service::patient);
			this.app.awaitWaiters(1);
			assertStaysLocked("patient-job");
			return waiter;
		});
		assertThat(result.get()).contains("ran");
	}

	@Test
	void outageIsNeverSkippedAndReachesOnlyAFallbackThatAsksForIt() {
		this.redis.kill();
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(this.service::optional);
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> this.service.plain("key", () -> ""));
		assertThat(this.service.picky("key").block()).isEqualTo("any LockUnavailableException");
	}

	@Test
	void closestFallbackGetsTheArgumentsAndTheFailure() {
		rival().executeWithoutResult("key", (lease) -> {
			assertThat(this.service.plain("key", () -> fail("ran"))).isEqualTo("busy key");
			assertThat(this.service.picky("key").block()).isEqualTo("busy [key]");
		});
	}

	@Test
	void busyNestedLockPassesThrough() {
		Supplier<String> nested = () -> this.app.locks()
			.execute(LockRequest.of("inner").waitTime(Duration.ZERO), (lease) -> "ran");
		rival().executeWithoutResult("inner", (lease) -> {
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(() -> this.service.nothing(() -> fail(nested.get())));
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> this.service.plain("key", nested));
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(this.service.around(nested)::block);
		});
	}

	@Test
	void onlyAFalseConditionRunsWithoutTheLock() {
		assertThat(this.service.conditional(true, () -> isLocked("key"))).isTrue();
		assertThat(this.service.conditional(false, () -> isLocked("key"))).isFalse();
		assertThatIllegalArgumentException().isThrownBy(() -> this.service.conditional(null, () -> fail("ran")))
			.withMessageContaining("true or false");
	}

	/** A composed annotation. */
	@Retention(RetentionPolicy.RUNTIME)
	@DistributedLock(onBusy = OnBusy.SKIP)
	@interface SkipIfBusy {

		@AliasFor(annotation = DistributedLock.class, attribute = "name")
		String value() default "key";

	}

	static class Service {

		@SkipIfBusy
		void nothing(Runnable work) {
			work.run();
		}

		@SkipIfBusy
		Optional<String> optional() {
			return Optional.of("ran");
		}

		@SkipIfBusy("patient-job")
		Optional<String> patient() {
			return Optional.of("ran");
		}

		@SkipIfBusy
		CompletableFuture<Optional<String>> future() {
			return CompletableFuture.completedFuture(optional());
		}

		@SkipIfBusy
		Mono<String> mono() {
			return Mono.just("ran");
		}

		@SkipIfBusy
		Flux<String> flux() {
			return Flux.just("ran");
		}

		@SkipIfBusy
		Maybe<String> maybe() {
			return Maybe.just("ran");
		}

		@SkipIfBusy
		Mono<String> around(Supplier<String> work) {
			return Mono.fromSupplier(work);
		}

		@DistributedLock(key = "#key", waitTime = "0", fallback = "instead")
		String plain(String key, Supplier<String> work) {
			return work.get();
		}

		String instead(String key, Supplier<String> work) {
			return "busy " + key;
		}

		@DistributedLock(key = "#key", waitTime = "0", fallback = "instead")
		Mono<String> picky(String key) {
			return Mono.just("ran");
		}

		Mono<String> instead(String key, LockException failure) {
			return Mono.just("any " + failure.getClass().getSimpleName());
		}

		Mono<String> instead(String key, LockBusyException failure) {
			return Mono.just("busy " + failure.keys());
		}

		@DistributedLock(name = "key", condition = "#needed")
		boolean conditional(Boolean needed, BooleanSupplier work) {
			return work.getAsBoolean();
		}

	}

}
