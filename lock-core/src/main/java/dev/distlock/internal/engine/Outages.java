package dev.distlock.internal.engine;

import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.internal.support.Timer;
import org.jspecify.annotations.Nullable;

/**
 * Knows which of the store's servers cannot be reached, and since when. A failed command
 * only starts the probing. It is an outage once the probes have failed without a break
 * for two seconds, and any answer from that server ends it.
 */
final class Outages {

	private static final System.Logger LOG = System.getLogger(Outages.class.getName());

	private static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(250);

	private static final long LEAST_TIME = TimeUnit.SECONDS.toNanos(2);

	/** A pause of this JVM lets the time pass with no probe sent. */
	private static final int LEAST_PROBES = 3;

	private final Map<Object, Silence> byServer = new ConcurrentHashMap<>();

	private final SafeStore store;

	private final Timer timer;

	private final RateLimitedLog log;

	private volatile boolean stopped;

	Outages(SafeStore store, Timer timer, RateLimitedLog log) {
		this.store = store;
		this.timer = timer;
		this.log = log;
	}

	/**
	 * Probes the key's server until it answers.
	 * @param since when the command that failed was sent
	 * @return true once it is an outage, or false if it was none; never cancel it
	 */
	CompletableFuture<Boolean> suspect(String key, long since) {
		Silence fresh = new Silence(this.store.serverOf(key), key, since);
		Silence known = this.byServer.putIfAbsent(fresh.server, fresh);
		if (known != null) {
			return known.verdict;
		}
		// Not at once, or a server that refuses every command would get a probe for each.
		this.timer.schedule(INTERVAL, fresh::probe);
		if (this.stopped) {
			fresh.end();
		}
		return fresh.verdict;
	}

	void answered(String key) {
		Silence silence = find(key);
		if (silence != null) {
			silence.end();
		}
	}

	/**
	 * Returns the nanoseconds for which the key's server has been out, or -1 if it is
	 * not.
	 */
	long age(String key) {
		Silence silence = find(key);
		return (silence != null && silence.isOutage()) ? this.timer.now() - silence.since : -1;
	}

	StoreException failure(long age) {
		return new StoreException(StoreException.Kind.NOT_RUN,
				this.store.capabilities().name() + " could not be reached for " + TimeUnit.NANOSECONDS.toMillis(age)
						+ " ms, which is longer than the wait time",
				null);
	}

	private @Nullable Silence find(String key) {
		return this.byServer.isEmpty() ? null : this.byServer.get(this.store.serverOf(key));
	}

	/** An application that is stopping must send no probes, and no method may proceed. */
	void setStopped(boolean stopped) {
		this.stopped = stopped;
		forget();
	}

	void forget() {
		this.byServer.values().forEach(Silence::end);
	}

	/** One server that has failed a command, and has not answered since. */
	private final class Silence {

		final CompletableFuture<Boolean> verdict = new CompletableFuture<>();

		final Object server;

		final long since;

		private final String key;

		private final long suspectedAt = Outages.this.timer.now();

		private final AtomicInteger failed = new AtomicInteger();

		Silence(Object server, String key, long since) {
			this.server = server;
			this.key = key;
			this.since = since;
		}

		/**
		 * Probes go out at a fixed interval, since one may hang until long after the
		 * server is back.
		 */
		void probe() {
			// If the key has moved to another server, its probes say nothing of this one.
			if (!this.server.equals(Outages.this.store.serverOf(this.key))) {
				end();
			}
			if (Outages.this.byServer.get(this.server) == this) {
				Outages.this.timer.schedule(INTERVAL, this::probe);
				Outages.this.store.reaches(this.key).thenAccept(this::count);
			}
		}

		private void count(boolean reached) {
			if (reached) {
				end();
			}
			else if (this.failed.incrementAndGet() >= LEAST_PROBES
					&& Outages.this.timer.now() - this.suspectedAt >= LEAST_TIME && this.verdict.complete(true)) {
				report(Level.WARNING,
						"cannot be reached. Callers fail at once when that has lasted longer than their wait time");
			}
		}

		boolean isOutage() {
			return this.verdict.getNow(false);
		}

		void end() {
			if (Outages.this.byServer.remove(this.server, this) && !this.verdict.complete(false)
					&& !Outages.this.stopped) {
				report(Level.INFO, "is asked for locks again");
			}
		}

		private void report(Level level, String news) {
			Outages.this.log.warn("met an outage",
					() -> LOG.log(level, Outages.this.store.capabilities().name() + " " + news));
		}

	}

}
