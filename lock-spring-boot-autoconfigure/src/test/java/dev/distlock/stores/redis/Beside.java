package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

import dev.distlock.LockException;
import dev.distlock.LockRequest;
import dev.distlock.support.Instance;

import org.springframework.data.redis.core.StringRedisTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Keeps running the application's own template beside a lock, in the same Cluster slot,
 * and fails if the first works where the second does not.
 */
final class Beside implements AutoCloseable {

	static final String LOCK = "lock:{beside}";

	private static final LockRequest REQUEST = LockRequest.of("{beside}")
		.fenced()
		.leaseTime(Duration.ofSeconds(1))
		.waitTime(Duration.ofSeconds(4));

	private final Instance instance;

	private final AtomicInteger rounds = new AtomicInteger();

	private final CompletableFuture<Void> running;

	private volatile boolean closed;

	Beside(Instance instance) {
		this.instance = instance;
		this.running = CompletableFuture.runAsync(this::run, (task) -> new Thread(task).start());
		awaitRounds();
	}

	private void run() {
		// The first failure may be from before the application's recovery.
		int failures = 0;
		while (!this.closed) {
			boolean workedBefore = applicationWorks();
			LockException failure = lock();
			failures = (failure != null && workedBefore && applicationWorks()) ? failures + 1 : 0;
			if (failures == 2) {
				throw new AssertionError("The application's commands work, but locks do not", failure);
			}
			LockSupport.parkNanos(10_000_000);
		}
	}

	private boolean applicationWorks() {
		try {
			this.instance.bean(StringRedisTemplate.class)
				.opsForValue()
				.set("own:{beside}", "value", Duration.ofMillis(1));
			return true;
		}
		catch (RuntimeException ex) {
			return false;
		}
	}

	private LockException lock() {
		try {
			this.instance.locks().acquire(REQUEST).close();
			this.rounds.incrementAndGet();
			return null;
		}
		catch (LockException ex) {
			return ex;
		}
	}

	/** Returns once the lock has worked several more times. */
	void awaitRounds() {
		int enough = this.rounds.get() + 5;
		eventually().until(() -> this.rounds.get() >= enough || this.running.isDone());
		assertThat(this.running).isNotCompletedExceptionally();
	}

	@Override
	public void close() {
		this.closed = true;
		this.running.join();
	}

}
