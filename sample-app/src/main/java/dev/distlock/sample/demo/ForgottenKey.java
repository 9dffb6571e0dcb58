package dev.distlock.sample.demo;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongUnaryOperator;

import dev.distlock.LockLostException;
import dev.distlock.sample.demo.Timeline.State;
import org.jspecify.annotations.Nullable;

import org.springframework.core.env.Environment;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Service;

/** A holder whose key vanishes from Redis between its read and its write. */
@Service
class ForgottenKey {

	/**
	 * For a page that was closed halfway. It ends before the first renewal, which would
	 * notice the loss: see the lease time in application.properties.
	 */
	private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);

	/** By run. */
	private final Map<String, CompletableFuture<Boolean>> pauses = new ConcurrentHashMap<>();

	private final Accounts accounts;

	private final StringRedisTemplate redis;

	private final Timeline timeline;

	private final String prefix;

	ForgottenKey(Accounts accounts, StringRedisTemplate redis, Timeline timeline, Environment environment) {
		this.accounts = accounts;
		this.redis = redis;
		this.timeline = timeline;
		this.prefix = environment.getProperty("distributed-lock.key-prefix", "lock:");
	}

	Deposit deposit(Call call, long amount, boolean guarded) {
		return deposit(call, amount, guarded, () -> {
		});
	}

	/** Stops after its read, until {@link #resume}. */
	Deposit depositWithPause(Call call, long amount, boolean guarded) {
		CompletableFuture<Boolean> pause = new CompletableFuture<>();
		this.pauses.put(call.run(), pause);
		try {
			return deposit(call, amount, guarded,
					() -> pause.completeOnTimeout(false, LONGEST_PAUSE.toMillis(), TimeUnit.MILLISECONDS).join());
		}
		finally {
			this.pauses.remove(call.run(), pause);
		}
	}

	/** Returns false if nobody was paused. */
	boolean resume(Call call) {
		CompletableFuture<Boolean> pause = this.pauses.get(call.run());
		return pause != null && pause.complete(true);
	}

	/** Does what a failover or an eviction can. Returns false if there was no key. */
	boolean forget(Call call) {
		boolean deleted = Boolean.TRUE.equals(this.redis.delete(this.prefix + Accounts.LOCK + ":" + call.id()));
		if (deleted) {
			this.timeline.add(call, State.UNLOCKED, "is not told that Redis has forgotten its key");
		}
		return deleted;
	}

	private Deposit deposit(Call call, long amount, boolean guarded, Runnable afterRead) {
		try {
			return new Deposit(attempt(call, amount, guarded, afterRead), null);
		}
		catch (LockLostException ex) {
			// Nothing was committed, so it is safe to start again from the read.
			this.timeline.add(call, State.REFUSED, "rolls back with LockLostException: " + ex.getMessage());
			return new Deposit(attempt(call, amount, guarded, afterRead), ex.getMessage());
		}
	}

	private long attempt(Call call, long amount, boolean guarded, Runnable afterRead) {
		LongUnaryOperator add = (read) -> {
			this.timeline.add(call, State.HOLDING, "reads %d, and will write %d".formatted(read, read + amount));
			afterRead.run();
			return read + amount;
		};
		this.timeline.add(call, State.WAITING, "asks for the lock");
		long sum = guarded ? this.accounts.update(call.id(), add) : this.accounts.updateWithoutGuard(call.id(), add);
		this.timeline.add(call, State.DONE, "commits " + sum);
		return sum;
	}

	/**
	 * What a caller committed in the end.
	 *
	 * @param rolledBack why its first attempt was, if it was
	 */
	record Deposit(long committed, @Nullable String rolledBack) {
	}

}
