package dev.distlock.sample.demo;

import java.time.Duration;

import dev.distlock.LockTemplate;
import dev.distlock.sample.demo.Timeline.State;

import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Service;

/** A number for each run, which two callers read and later write. */
@Service
class Race {

	private static final Duration READ_TO_WRITE = Duration.ofMillis(1500);

	/** The numbers must not pile up. */
	private static final Duration KEPT = Duration.ofHours(1);

	private final LockTemplate locks;

	private final StringRedisTemplate redis;

	private final Timeline timeline;

	Race(LockTemplate locks, StringRedisTemplate redis, Timeline timeline) {
		this.locks = locks;
		this.redis = redis;
		this.timeline = timeline;
	}

	long get(Call call) {
		String value = this.redis.opsForValue().get(key(call));
		return (value != null) ? Long.parseLong(value) : 0;
	}

	long set(Call call, long value) {
		this.redis.opsForValue().set(key(call), Long.toString(value), KEPT);
		return value;
	}

	long add(Call call, long amount) throws InterruptedException {
		this.timeline.add(call, State.WAITING, "asks for the lock");
		return this.locks.execute(call.lock(), (lease) -> readAndWrite(call, amount, State.HOLDING));
	}

	long addWithoutLock(Call call, long amount) throws InterruptedException {
		return readAndWrite(call, amount, State.UNLOCKED);
	}

	private long readAndWrite(Call call, long amount, State state) throws InterruptedException {
		long read = get(call);
		this.timeline.add(call, state, "reads " + read);
		Thread.sleep(READ_TO_WRITE.toMillis());
		long sum = read + amount;
		this.timeline.addWithWrite(call, "writes %d + %d = %d".formatted(read, amount, sum), key(call), sum, KEPT);
		return sum;
	}

	private static String key(Call call) {
		return Timeline.SLOT + ":number:" + call.id();
	}

}
