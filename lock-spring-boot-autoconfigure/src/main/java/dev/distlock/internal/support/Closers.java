package dev.distlock.internal.support;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.context.support.AbstractApplicationContext;

/**
 * The threads that wait for the application's shutdown, because they asked for it. One
 * that does so under a lock, or as a leader, cannot finish before the shutdown does.
 */
public final class Closers {

	private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

	private final Thread first = Thread.currentThread();

	private Closers() {
	}

	/**
	 * Returns a future that completes with the given one, or once the check passes. Call
	 * it on the thread that stops the context.
	 */
	public static CompletableFuture<?> unlessOnlyTheyRemain(CompletableFuture<?> finished, Predicate<Closers> check) {
		CompletableFuture<Boolean> over = finished.thenApply((done) -> true);
		new Closers().poll(over, check);
		return over;
	}

	/**
	 * A holder may ask for the shutdown at any time after another thread has begun it.
	 */
	private void poll(CompletableFuture<Boolean> over, Predicate<Closers> check) {
		if (check.test(this)) {
			over.complete(true);
		}
		TimeLimits.unlessDone(over, PAUSE, () -> poll(over, check));
	}

	public boolean include(@Nullable Thread thread) {
		if (thread == null) {
			return false;
		}
		Set<String> calls = Stream.of(thread.getStackTrace())
			.map((frame) -> frame.getClassName() + "." + frame.getMethodName())
			.collect(Collectors.toSet());
		String context = AbstractApplicationContext.class.getName();
		boolean waitsToClose = calls.contains(context + ".close") && !calls.contains(context + ".doClose");
		return thread.equals(this.first) || waitsToClose || calls.contains("java.lang.Runtime.exit");
	}

}
