package dev.distlock.stores.custom;

import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnUnavailable;
import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.aop.framework.ProxyFactory;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** An application's store that misbehaves makes locks unavailable, and does no more. */
class BrokenStoreTests {

	private static final LockRequest ONCE = LockRequest.of("key").waitTime(Duration.ZERO);

	private static final LockRequest PATIENT = ONCE.waitTime(PATIENCE);

	private final Rig rig = new Rig();

	private final MapStore sound = new MapStore() {
		@Override
		public boolean isOutage(Exception failure) {
			return failure instanceof ConnectException;
		}
	};

	private final CompletableFuture<Boolean> unstuck = new CompletableFuture<>();

	private volatile MethodInterceptor fault = (call) -> call.proceed();

	private final Instance app = start("500ms", (call) -> this.fault.invoke(call));

	private final LockTemplate locks = this.app.locks();

	private Instance start(String commandTimeout, MethodInterceptor calls) {
		ProxyFactory store = new ProxyFactory(LockStore.class, calls);
		store.setTarget(this.sound);
		return this.rig.own(new Instance(List.of("distributed-lock.command-timeout=" + commandTimeout), (context) -> {
			context.registerBean(LockStore.class, () -> (LockStore) store.getProxy());
			context.register(Job.class);
		}));
	}

	private void repair() {
		this.fault = (call) -> call.proceed();
		this.unstuck.complete(true);
	}

	@AfterEach
	void stop() throws Exception {
		repair();
		this.rig.close();
	}

	static Stream<Throwable> failures() {
		return Stream.of(new IOException("forged\nline"), new InterruptedException("forged\nline"),
				new IllegalStateException("forged\nline"), new NoClassDefFoundError("forged\nline"));
	}

	@ParameterizedTest
	@MethodSource("failures")
	void storeThatThrows(Throwable failure) {
		LockTemplate patient = start("20s", (call) -> this.fault.invoke(call)).locks();
		this.fault = (call) -> {
			throw failure;
		};
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> patient.acquire(ONCE))
			.withMessageContaining("forged\\u000aline")
			.havingRootCause()
			.isSameAs(failure);
		assertThat(Thread.interrupted()).isFalse();
		repair();
		patient.acquire(PATIENT).close();
	}

	@Test
	void insertThatThrowsAfterItsWriteLeavesNothingHeld() {
		this.fault = (call) -> {
			Object answer = call.proceed();
			if (call.getMethod().getName().equals("insert")) {
				throw new IOException("The reply was lost");
			}
			return answer;
		};
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> this.locks.acquire(ONCE.leaseTime(Duration.ofHours(1))));
		eventually().until(() -> !this.sound.rows.containsKey("lock:key"));
	}

	@Test
	void storeThatHangsTakesFewThreadsEndsItsLeasesAndLeavesOtherStoresAlone() {
		Instance other = start("20s", (call) -> call.proceed());
		Lease held = this.locks.acquire(LockRequest.of("held").waitTime(PATIENCE).leaseTime(Duration.ofSeconds(1)));
		AtomicInteger hanging = new AtomicInteger();
		this.fault = (call) -> {
			hanging.incrementAndGet();
			this.unstuck.join();
			return call.proceed();
		};
		List<CompletableFuture<Lease>> callers = IntStream.range(0, 200)
			.mapToObj((i) -> this.locks.acquireAsync(LockRequest.of("key" + i).waitTime(Duration.ZERO)))
			.toList();
		assertThat(callers).allSatisfy((caller) -> assertThat(caller).failsWithin(PATIENCE)
			.withThrowableThat()
			.withCauseInstanceOf(LockUnavailableException.class));
		eventually().until(() -> !held.isHeld());
		held.closeAsync();
		assertThat(hanging).hasValueBetween(1, 32);
		other.locks().acquire(PATIENT).close();
		repair();
		this.locks.acquire(LockRequest.of("key0").waitTime(PATIENCE)).close();
	}

	@Test
	@Slow
	void cleanUpThatHangsTakesOneThread() {
		AtomicInteger hanging = new AtomicInteger();
		this.fault = (call) -> {
			if (call.getMethod().getName().equals("deleteExpired")) {
				hanging.incrementAndGet();
				this.unstuck.join();
			}
			return call.proceed();
		};
		eventually().during(Duration.ofSeconds(6)).failFast(() -> hanging.get() > 1).until(() -> hanging.get() == 1);
		this.locks.acquire(PATIENT).close();
	}

	@Test
	@Slow
	void cleanUpThatNeedsNoServerDoesNotEndAnOutage() {
		AtomicInteger cleanUps = new AtomicInteger();
		this.fault = (call) -> switch (call.getMethod().getName()) {
			case "isOutage" -> call.proceed();
			case "deleteExpired" -> {
				cleanUps.incrementAndGet();
				yield null;
			}
			default -> throw new ConnectException("Refused");
		};
		assertThat(this.app.bean(Job.class).run()).isEqualTo("ran");
		cleanUps.set(0);
		eventually().during(Duration.ofSeconds(5)).failFast(() -> cleanUps.get() > 0).until(() -> cleanUps.get() == 0);
	}

	@Test
	@Slow
	void outageThatOnlyTheCleanUpHasSeenEndsWithoutACaller() {
		AtomicInteger cleanUps = new AtomicInteger();
		this.fault = (call) -> {
			if (call.getMethod().getName().equals("deleteExpired") && cleanUps.incrementAndGet() == 1) {
				throw new ConnectException("Refused");
			}
			return call.proceed();
		};
		eventually().until(() -> cleanUps.get() > 1);
	}

	@Test
	void applicationStopsWhileItsStoreHangs() {
		this.fault = (call) -> this.unstuck.join();
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> this.locks.acquire(ONCE));
		assertThat(this.rig.async(() -> {
			this.app.close();
			return true;
		})).succeedsWithin(PATIENCE);
	}

	static Stream<Named<UnaryOperator<Versioned>>> malformedReads() {
		return Stream.of(Named.of("no record, though the insert found one", (read) -> null),
				Named.of("an empty value", (read) -> withContent(read, "", read.content().expiresAt())),
				Named.of("a value cut short",
						(read) -> withContent(read, read.content().value().substring(0, 20),
								read.content().expiresAt())),
				Named.of("an expiry in milliseconds",
						(read) -> withContent(read, read.content().value(), read.content().expiresAt() / 1000)),
				Named.of("the time in nanoseconds",
						(read) -> new Versioned(read.content(), read.version(), read.readAt() * 1000)),
				Named.of("no version", (read) -> new Versioned(read.content(), null, read.readAt())));
	}

	private static Versioned withContent(Versioned read, String value, long expiresAt) {
		return new Versioned(new Content(value, read.content().since(), expiresAt), read.version(), read.readAt());
	}

	@ParameterizedTest
	@MethodSource("malformedReads")
	void malformedReadLetsNoSecondHolderIn(UnaryOperator<Versioned> garble) {
		try (Lease holder = start("20s", (call) -> call.proceed()).locks().acquire(PATIENT)) {
			this.fault = (call) -> {
				Object answer = call.proceed();
				return (answer instanceof Versioned read) ? garble.apply(read) : answer;
			};
			assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> this.locks.acquire(ONCE));
			assertThat(holder.isHeld()).isTrue();
		}
	}

	@Test
	void storeThatRefusesEveryWriteIsNotAskedWithoutAPause() {
		AtomicInteger inserts = new AtomicInteger();
		this.fault = (call) -> call.getMethod().getName().equals("insert") ? (Object) (inserts.incrementAndGet() < 0)
				: call.proceed();
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> this.locks.acquire(ONCE));
		assertThat(inserts).hasValueBetween(1, 200);
	}

	@Test
	void methodProceedsOnlyIfTheStoreSaysThatItsFailureIsAnOutage() {
		Job job = this.app.bean(Job.class);
		throwFromEveryCall(new ConnectException("Refused"));
		assertThat(job.run()).isEqualTo("ran");
		throwFromEveryCall(new IOException("The disk is full"));
		eventually()
			.untilAsserted(() -> assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(job::run));
		this.fault = (call) -> {
			throw call.getMethod().getName().equals("isOutage") ? new IllegalStateException() : new ConnectException();
		};
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(job::run);
	}

	private void throwFromEveryCall(Exception failure) {
		this.fault = (call) -> {
			if (call.getMethod().getName().equals("isOutage")) {
				return call.proceed();
			}
			throw failure;
		};
	}

	static class Job {

		@DistributedLock(name = "job", waitTime = "0", onUnavailable = OnUnavailable.PROCEED)
		String run() {
			return "ran";
		}

	}

}
