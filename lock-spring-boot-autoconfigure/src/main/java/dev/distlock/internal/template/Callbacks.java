package dev.distlock.internal.template;

import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

import dev.distlock.internal.store.Threads;
import org.jspecify.annotations.Nullable;

import org.springframework.util.function.SingletonSupplier;

/**
 * The threads that run users' code. Such code may block, so each kind has a bounded pool
 * of its own, and a full one delays only its own kind. A queue has at most one task for
 * each call or listener that the application has made.
 */
public final class Callbacks {

	private static final int THREADS = 200;

	/** Continues callers that got their result. */
	final Executor results = Threads.growingPool("result", THREADS);

	/** Continues callers whose time ran out, and runs their fallbacks. */
	final Executor refusals = Threads.growingPool("refusal", THREADS);

	/** Cancels publishers whose lock was lost. */
	final Executor losses = Threads.growingPool("loss", THREADS);

	final Executor listeners = Threads.growingPool("listener", THREADS);

	private final Executor work = Threads.growingPool("async", THREADS);

	private final Executor nestedWork = Threads.growingPool("nested", THREADS);

	@SuppressWarnings("ThreadLocalUsage")
	private final ThreadLocal<@Nullable Boolean> working = new ThreadLocal<>();

	private final Supplier<Optional<Executor>> replacement;

	/** The application's executor, if it has one for locked work, is looked up late. */
	public Callbacks(Supplier<Optional<Executor>> replacement) {
		this.replacement = SingletonSupplier.of(replacement);
	}

	/** Returns where to start the work that this thread asks for. */
	Executor forWork() {
		if (this.working.get() != null) {
			// The outer work may wait for it, and so keep the thread that it would need.
			return this.nestedWork;
		}
		Executor own = this.replacement.get().orElse(Runnable::run);
		// From our pool, since the application's may block or run the task in its caller.
		return (task) -> this.work.execute(() -> {
			try {
				own.execute(() -> runAsWork(task));
			}
			catch (RejectedExecutionException full) {
				// The lock is held by now, and only the task would release it.
				runAsWork(task);
			}
		});
	}

	private void runAsWork(Runnable task) {
		this.working.set(true);
		try {
			task.run();
		}
		finally {
			this.working.remove();
		}
	}

}
