package dev.distlock.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.OnBusy;
import dev.distlock.support.Instance;
import dev.distlock.support.Slow;
import dev.distlock.support.SpringTestCase;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.fail;

/** A method with more than one annotation. */
class SeveralLocksTests extends SpringTestCase {

	private final Instance app = start(Service.class);

	private final Service service = this.app.bean(Service.class);

	@Test
	void composedAnnotationsAreAllTakenInSortedOrder() throws Exception {
		Future<Set<String>> call = rival().execute("order:1", (lease) -> {
			Future<Set<String>> waiter = this.rig.async(() -> this.service.composed(1, this::held));
			eventually().until(() -> waiter.isDone() || this.redis.queued() == 1);
			assertThat(held()).containsExactly("lock:account:1", "lock:order:1");
			return waiter;
		});
		assertThat(call.get()).containsExactly("lock:account:1", "lock:order:1");
	}

	@Test
	void eachKeyHasTheOptionsOfItsOwnAnnotation() {
		this.service.repeated(true, () -> {
			assertThat(this.redis.<String>call((it) -> it.type("lock:catalogue"))).isEqualTo("zset");
			assertThat(this.redis.<Long>call((it) -> it.ttl("lock:job"))).isGreaterThan(1000);
			assertThat(this.app.locks().current().orElseThrow().fencingToken()).isPositive();
		});
		this.service.repeated(false, () -> assertThat(held()).containsExactly("lock:job"));
	}

	@Test
	void busyKeyIsAnsweredByItsOwnAnnotationAndLeavesNothingHeld() {
		rival().executeWithoutResult("job", (lease) -> this.service.repeated(true, () -> fail("ran")));
		eventually().until(() -> held().isEmpty());
		rival().executeWithoutResult("catalogue", (lease) -> assertThatExceptionOfType(LockBusyException.class)
			.isThrownBy(() -> this.service.repeated(true, () -> fail("ran"))));
	}

	/** Each caller passes the first key on as soon as it has got it. */
	@Test
	@Slow
	void longLineOfCallersThatFindTheirSecondKeyBusyEndsAndFreesTheFirst() {
		Instance passing = start(List.of("distributed-lock.local-handoff=1m"), Service.class);
		try (Lease ignored = passing.locks().acquire("second")) {
			Lease first = passing.locks().acquire("first");
			List<CompletableFuture<String>> calls = Stream.generate(passing.bean(Service.class)::both)
				.limit(3000)
				.map((call) -> call.onErrorReturn(LockBusyException.class, "busy").toFuture())
				.toList();
			passing.awaitWaiters(3000);
			first.close();
			eventually().atMost(Duration.ofSeconds(15)).until(() -> calls.stream().allMatch(Future::isDone));
			assertThat(calls).extracting(CompletableFuture::join).containsOnly("busy");
			eventually().until(() -> !isLocked("first"));
		}
	}

	@Test
	void keyThatTwoAnnotationsNameIsHeldInTheStricterMode() {
		assertThat(this.service.copy("a", "a", () -> this.redis.call((it) -> it.type("lock:a")))).isEqualTo("string");
	}

	@Test
	void everyInterfaceCountsUnlessTheOverrideHasLocksOfItsOwn() {
		assertThat(this.service.inherited(this::held)).containsExactly("lock:left", "lock:right");
		assertThat(this.service.replaced(this::held)).containsExactly("lock:own");
	}

	private Set<String> held() {
		return this.redis.keys("lock:[^~]*");
	}

	@Retention(RetentionPolicy.RUNTIME)
	@DistributedLock(name = "order", key = "#id", waitTime = "40s")
	@interface OrderLock {

	}

	@Retention(RetentionPolicy.RUNTIME)
	@DistributedLock(name = "account", key = "#id")
	@interface AccountLock {

	}

	interface Left {

		@DistributedLock(name = "left")
		Set<String> inherited(Supplier<Set<String>> work);

		@DistributedLock(name = "left")
		Set<String> replaced(Supplier<Set<String>> work);

	}

	interface Right {

		@DistributedLock(name = "right")
		Set<String> inherited(Supplier<Set<String>> work);

	}

	static class Service implements Left, Right {

		@OrderLock
		@AccountLock
		Set<String> composed(long id, Supplier<Set<String>> work) {
			return work.get();
		}

		@DistributedLock(name = "job", leaseTime = "1h", fenced = true, onBusy = OnBusy.SKIP)
		@DistributedLock(name = "catalogue", mode = LockMode.SHARED, waitTime = "0", condition = "#reads")
		void repeated(boolean reads, Runnable work) {
			work.run();
		}

		@DistributedLock(name = "first", waitTime = "40s")
		@DistributedLock(name = "second", waitTime = "0")
		Mono<String> both() {
			return Mono.just("ran");
		}

		@DistributedLock(key = "#from", mode = LockMode.SHARED)
		@DistributedLock(key = "#to")
		String copy(String from, String to, Supplier<String> work) {
			return work.get();
		}

		@Override
		public Set<String> inherited(Supplier<Set<String>> work) {
			return work.get();
		}

		@Override
		@DistributedLock(name = "own")
		public Set<String> replaced(Supplier<Set<String>> work) {
			return work.get();
		}

	}

}
