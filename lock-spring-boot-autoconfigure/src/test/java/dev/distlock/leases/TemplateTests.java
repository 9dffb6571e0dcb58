package dev.distlock.leases;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnBusy;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** What the template can say as the annotation does. */
class TemplateTests extends SpringTestCase {

	@Test
	void namedRequestIsTheLockOfANameOnlyAnnotationWithItsSettings() throws Exception {
		Instance app = start(List.of("distributed-lock.locks.export.lease-time=1h"), Exports.class);
		app.locks().executeWithoutResult(LockRequest.named("export"), (lease) -> {
			assertThat(this.redis.<Long>call((it) -> it.ttl("lock:export"))).isGreaterThan(3000);
			assertThat(this.rig.async(app.bean(Exports.class)::export).get()).isEmpty();
		});
	}

	@Test
	void tryExecuteSkipsAtOnceAndOnlyForItsOwnLock() {
		Instance app = start(List.of("distributed-lock.wait-time=1h"));
		LockTemplate locks = app.locks();
		ReactiveLockTemplate reactive = app.bean(ReactiveLockTemplate.class);
		LockRequest nested = LockRequest.of("busy").waitTime(Duration.ZERO);
		rival().executeWithoutResult("busy", (theirs) -> {
			assertThat(locks.tryExecuteWithoutResult("busy", Lease::ensureHeld)).isFalse();
			assertThat(reactive.tryExecute("busy", (lease) -> Mono.just(1)).block()).isNull();
			assertThat(locks.tryExecute("free", (outer) -> locks.tryExecuteWithoutResult("free", Lease::ensureHeld)))
				.contains(true);
			assertThat(reactive.tryExecuteMany("free", (lease) -> Flux.just(1, 2)).collectList().block())
				.containsExactly(1, 2);
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(() -> locks.tryExecute("free", (lease) -> locks.execute(nested, Lease::keys)));
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(reactive.tryExecute("free", (lease) -> reactive.execute(nested, Mono::just))::block);
		});
		this.redis.kill();
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> locks.tryExecute("free", Lease::keys));
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(reactive.tryExecute("free", Mono::just)::block);
	}

	@Test
	void executeAsyncHoldsUntilTheStageCompletes() {
		CompletableFuture<String> work = new CompletableFuture<>();
		CompletableFuture<String> result = start().locks().executeAsync("key", (lease) -> work);
		eventually().until(() -> isLocked("key"));
		assertStaysLocked("key");
		work.complete("done");
		assertThat(result.join()).isEqualTo("done");
		assertThat(isLocked("key")).isFalse();
	}

	@Test
	void viewsOfOneLockAreEqual() {
		LockTemplate locks = start().locks();
		assertThat(new HashSet<>(List.of(locks.asLock("order:1"),
				locks.asLock(LockRequest.of("1").name("order").waitTime(Duration.ZERO)),
				locks.asLock(LockRequest.named("order:1")), locks.asReadWriteLock("order:1").writeLock())))
			.hasSize(1)
			.doesNotContain(locks.asLock("order:2"), locks.asReadWriteLock("order:1").readLock(),
					rival().asLock("order:1"));
	}

	@Test
	void minimumHoldCanBeKeptOnlyAfterASuccess() {
		Instance app = start();
		LockTemplate locks = app.locks();
		LockRequest once = LockRequest.of("form").minHoldTime(Duration.ofHours(1)).minHoldOnlyOnSuccess();
		TransactionTemplate transaction = new TransactionTemplate(
				new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
		RuntimeException invalid = new IllegalStateException("invalid");
		List<ThrowingCallable> failures = List.of(() -> locks.execute(once, (lease) -> {
			assertThat(this.redis.<Long>call((it) -> it.ttl("lock:form"))).as("what a crash would leave")
				.isLessThan(60);
			throw invalid;
		}), () -> locks.executeAsync(once, (lease) -> CompletableFuture.failedFuture(invalid)).join(),
				() -> app.bean(ReactiveLockTemplate.class).execute(once, (lease) -> Mono.error(invalid)).block(),
				() -> transaction.execute((status) -> {
					locks.execute(once, Lease::keys);
					throw invalid;
				}));
		for (ThrowingCallable failure : failures) {
			assertThatThrownBy(failure).hasMessageEndingWith("invalid");
			assertThat(isLocked("form")).isFalse();
		}
		transaction.executeWithoutResult((status) -> {
			locks.execute(once, Lease::keys);
			assertThat(locks.tryExecute(once, Lease::keys)).isEmpty();
		});
		assertStaysLocked("form");
	}

	@Test
	void keyCanUseTheMethodItsArgumentsAndItsTarget() {
		Exports exports = start(Exports.class).bean(Exports.class);
		assertThat(exports.byRoot(7)).containsExactly("byRoot/7/acme/Exports");
		assertThat(exports.byArguments("a", "b")).containsExactly("a", "b");
		assertThatException().isThrownBy(() -> start(Misspelt.class))
			.withMessageContaining("#root must be followed by");
	}

	static class Exports {

		@Autowired
		private LockTemplate locks;

		public String getTenant() {
			return "acme";
		}

		@DistributedLock(name = "export", onBusy = OnBusy.SKIP)
		Optional<String> export() {
			return Optional.of("ran");
		}

		@DistributedLock(
				key = "#root.methodName + '/' + #root.args[0] + '/' + #root.target.tenant + '/' + #root.targetClass.simpleName")
		List<String> byRoot(int id) {
			return this.locks.current().orElseThrow().keys();
		}

		@DistributedLock(key = "#root.args")
		List<String> byArguments(String one, String other) {
			return this.locks.current().orElseThrow().keys();
		}

	}

	static class Misspelt {

		@DistributedLock(key = "#root.methodname")
		void run() {
		}

	}

}
