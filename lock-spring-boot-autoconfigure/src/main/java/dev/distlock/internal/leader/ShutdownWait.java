package dev.distlock.internal.leader;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

import org.springframework.context.support.AbstractApplicationContext;

/**
 * A shutdown's wait for leaders or holders. A thread that has itself asked for the
 * shutdown cannot finish before the shutdown does, so it must not be waited for.
 */
public final class ShutdownWait {

	private static final long POLL_INTERVAL = TimeUnit.MILLISECONDS.toNanos(100);

	private final Thread stoppingThread = Thread.currentThread();

	private ShutdownWait() {
	}

	/**
	 * Returns a future that completes with the work, or once {@code onlyBlockedRemain}
	 * passes. Call this on the thread that stops the context.
	 */
	public static CompletableFuture<?> of(CompletableFuture<?> work, Predicate<ShutdownWait> onlyBlockedRemain) {
		CompletableFuture<Boolean> over = work.thenApply((done) -> true);
		new ShutdownWait().poll(over, onlyBlockedRemain);
		return over;
	}

	/**
	 * A holder may ask for the shutdown at any time after another thread has begun it.
	 */
	private void poll(CompletableFuture<Boolean> over, Predicate<ShutdownWait> onlyBlockedRemain) {
		if (onlyBlockedRemain.test(this)) {
			over.complete(true);
		}
		TimeLimits.unlessDone(over, POLL_INTERVAL, () -> poll(over, onlyBlockedRemain));
	}

	/**
	 * Whether the thread is waiting for this shutdown. {@code System.exit} runs the
	 * shutdown on another thread, and only the caller's stack shows who called it.
	 */
	public boolean blocks(@Nullable Thread thread) {
		if (thread == null) {
			return false;
		}
		Set<String> calls = Stream.of(thread.getStackTrace())
			.map((frame) -> frame.getClassName() + "." + frame.getMethodName())
			.collect(Collectors.toSet());
		String context = AbstractApplicationContext.class.getName();
		boolean waitsToClose = calls.contains(context + ".close") && !calls.contains(context + ".doClose");
		return thread.equals(this.stoppingThread) || waitsToClose || calls.contains("java.lang.Runtime.exit");
	}

}
