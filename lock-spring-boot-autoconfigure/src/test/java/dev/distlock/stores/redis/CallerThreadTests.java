package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import org.springframework.data.redis.core.RedisTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/** Which commands a caller sends itself, as its stack shows while Redis is frozen. */
class CallerThreadTests {

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final LockTemplate locks = this.rig.start(this.redis, "distributed-lock.command-timeout=1m")
		.warmedUp()
		.locks();

	@Test
	void blockingCallerTakesAndReleasesThroughRedisTemplate() throws Exception {
		Lease lease = throughTheTemplate(() -> this.locks.acquire("key"));
		throughTheTemplate(Executors.callable(lease::close));
		assertThat(this.redis.keys("lock:key")).isEmpty();
	}

	@Test
	void asynchronousCallerIsNotBlockedAfterABlockingCallOnItsThread() {
		Lease lease = this.locks.acquire("key");
		this.locks.executeWithoutResult("other", (outer) -> this.locks.execute("other", Lease::isHeld));
		this.redis.freeze();
		CompletableFuture<Void> closed = lease.closeAsync();
		CompletableFuture<Lease> taken = this.locks.acquireAsync("other");
		assertThat(List.of(closed, taken)).noneMatch(Future::isDone);
		this.redis.thaw();
		closed.join();
		taken.join().close();
	}

	@Test
	void lostLeaseIsClosedWithoutWaitingForRedis() throws Exception {
		Lease lease = this.locks.acquire(LockRequest.of("key").maxHoldTime(Duration.ofSeconds(1)));
		this.redis.freeze();
		try {
			eventually().until(() -> !lease.isHeld());
			Future<Throwable> closing = this.rig.async(() -> catchThrowable(lease::close));
			assertThat(closing).succeedsWithin(Rig.PATIENCE).isInstanceOf(LockLostException.class);
		}
		finally {
			this.redis.thaw();
		}
	}

	private <T> T throughTheTemplate(Callable<T> call) throws Exception {
		FutureTask<T> task = new FutureTask<>(call);
		Thread caller = new Thread(task);
		this.redis.freeze();
		try {
			caller.start();
			eventually()
				.untilAsserted(() -> assertThat(caller.getStackTrace()).extracting(StackTraceElement::getClassName)
					.contains(RedisTemplate.class.getName()));
		}
		finally {
			this.redis.thaw();
		}
		return task.get();
	}

}
