package dev.distlock.internal.support;

import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Warnings about single locks. An outage causes thousands, so most are only counted. */
public final class RateLimitedLog {

	private static final System.Logger LOG = System.getLogger(RateLimitedLog.class.getName());

	private static final int IN_FULL = 10;

	private static final long PERIOD = TimeUnit.SECONDS.toNanos(5);

	private static final long TO_FLUSH = TimeUnit.SECONDS.toNanos(2);

	/**
	 * An appender may block, which the timer and the client's threads must not. What this
	 * thread cannot keep up with is dropped.
	 */
	private static final Executor THREAD = Threads.lossy(Threads.named("log", RateLimitedLog.class.getClassLoader()));

	private final Timer timer;

	/** By what they say of a lock. Guarded by this object's monitor, as is the next. */
	private final Map<String, Tally> tallies = new HashMap<>();

	private CompletableFuture<?> last = CompletableFuture.completedFuture(true);

	public RateLimitedLog(Timer timer) {
		this.timer = timer;
	}

	/**
	 * Runs the task that logs the warning, unless there have just been many of its kind.
	 * @param kind a constant that completes "12 more locks ..."
	 */
	public synchronized void warn(String kind, Runnable log) {
		Tally tally = this.tallies.get(kind);
		if (tally == null || (tally.count <= IN_FULL && this.timer.now() - tally.since > PERIOD)) {
			tally = new Tally(this.timer.now());
			this.tallies.put(kind, tally);
		}
		if (++tally.count <= IN_FULL) {
			write(log);
		}
		else if (tally.count == IN_FULL + 1) {
			this.timer.schedule(PERIOD, () -> sumUp(kind));
		}
	}

	/** Waits briefly until all is written, since the JVM may exit next. */
	public void flush() {
		TimeLimits.awaitEnd(sumUpAll(), TO_FLUSH);
	}

	private synchronized CompletableFuture<?> sumUpAll() {
		List.copyOf(this.tallies.keySet()).forEach(this::sumUp);
		return this.last;
	}

	private synchronized void write(Runnable log) {
		this.last = CompletableFuture.runAsync(log, THREAD);
	}

	private synchronized void sumUp(String kind) {
		Tally tally = this.tallies.remove(kind);
		if (tally != null && tally.count > IN_FULL) {
			write(() -> LOG.log(Level.WARNING, (tally.count - IN_FULL) + " more locks " + kind));
		}
	}

	private static final class Tally {

		private final long since;

		private long count;

		Tally(long since) {
			this.since = since;
		}

	}

}
