package dev.distlock.internal.store;

import java.util.concurrent.ForkJoinWorkerThread;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

/**
 * Lets a store send one command on the thread of a caller that waits for it anyway, which
 * saves two switches between threads. The layers in between need not know. Every other
 * command is sent without blocking.
 */
public final class CallerThread {

	/** The key to take or the token to release. */
	private static final ThreadLocal<@Nullable Object> LENT_FOR = new ThreadLocal<>();

	private CallerThread() {
	}

	/** During the call, the first try for this key may block the thread. */
	public static void lendToTake(String key, Runnable call) {
		lend(key, () -> {
			call.run();
			return true;
		});
	}

	/** During the call, the first release of this token may block the thread. */
	public static <T> T lendToRelease(HoldId token, Supplier<T> call) {
		return lend(token, call);
	}

	/** Returns true at most once for each loan. */
	public static boolean borrowToTake(String key) {
		return borrow(key);
	}

	/** Returns true at most once for each loan. */
	public static boolean borrowToRelease(HoldId token) {
		return borrow(token);
	}

	private static <T> T lend(Object purpose, Supplier<T> call) {
		// A client waits on a future, during which a fork/join worker runs other tasks.
		if (Thread.currentThread() instanceof ForkJoinWorkerThread) {
			return call.get();
		}
		try {
			LENT_FOR.set(purpose);
			return call.get();
		}
		finally {
			LENT_FOR.set(null);
		}
	}

	private static boolean borrow(Object purpose) {
		boolean lent = purpose.equals(LENT_FOR.get());
		if (lent) {
			LENT_FOR.set(null);
		}
		return lent;
	}

}
