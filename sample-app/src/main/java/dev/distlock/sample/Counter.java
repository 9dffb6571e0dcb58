package dev.distlock.sample;

import java.time.Duration;

import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;

import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Service;

/** A number in Redis, changed by a read and a later write. */
@Service
class Counter {

	private static final String KEY = "sample:counter";

	private static final LockRequest LOCK = LockRequest.of("counter").waitTime(Duration.ofSeconds(10));

	/** Long enough that two requests sent by hand overlap. */
	private static final Duration READ_TO_WRITE = Duration.ofSeconds(1);

	private final LockTemplate locks;

	private final StringRedisTemplate redis;

	Counter(LockTemplate locks, StringRedisTemplate redis) {
		this.locks = locks;
		this.redis = redis;
	}

	long get() {
		String value = this.redis.opsForValue().get(KEY);
		return (value != null) ? Long.parseLong(value) : 0;
	}

	void set(long value) {
		this.locks.executeWithoutResult(LOCK, (lease) -> write(value));
	}

	long add(long amount) throws InterruptedException {
		return this.locks.execute(LOCK, (lease) -> addWithoutLock(amount));
	}

	long addWithoutLock(long amount) throws InterruptedException {
		long sum = get() + amount;
		Thread.sleep(READ_TO_WRITE.toMillis());
		write(sum);
		return sum;
	}

	private void write(long value) {
		this.redis.opsForValue().set(KEY, Long.toString(value));
	}

}
