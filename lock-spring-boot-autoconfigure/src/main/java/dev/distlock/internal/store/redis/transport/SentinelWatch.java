package dev.distlock.internal.store.redis.transport;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/**
 * Knows which master the Sentinels name, and what they say about it. Each Sentinel has a
 * thread here, which asks at every announcement, and twice a second in case one is lost.
 */
public final class SentinelWatch {

	private static final long PAUSE_MILLIS = 500;

	private final List<Sentinel> sentinels;

	private final Duration timeout;

	/** A Sentinel has answered, or each has failed to. */
	private final CompletableFuture<Boolean> tried = new CompletableFuture<>();

	private volatile @Nullable SentinelView master;

	/** The master that was last asked about. Guarded by this object's monitor. */
	private SentinelView.Master asked = SentinelView.Master.NONE;

	private volatile boolean closed;

	/** Each supplier connects to one Sentinel, and may block. */
	public SentinelWatch(List<Supplier<Link>> sentinels, Duration timeout) {
		this.sentinels = sentinels.stream().map(Sentinel::new).toList();
		this.timeout = timeout;
	}

	public void start(Runnable moved) {
		this.sentinels.forEach((sentinel) -> sentinel.start(moved));
	}

	public void awaitFirstAnswer() {
		TimeLimits.awaitEnd(this.tried, this.timeout.toNanos());
	}

	/**
	 * Waits for the first answer. While no Sentinel can be reached, the last one stands.
	 */
	public Address master() {
		awaitFirstAnswer();
		SentinelView named = this.master;
		if (named == null) {
			throw new IllegalStateException("No Sentinel has named a master", this.sentinels.get(0).trouble);
		}
		return named.address();
	}

	/** Returns what the Sentinels that answer say about the master with that run id. */
	synchronized Standing standingOf(String runId) {
		List<SentinelView> views = this.sentinels.stream()
			.flatMap((sentinel) -> Stream.ofNullable(sentinel.view))
			.toList();
		this.asked = this.asked.locate(runId, views);
		return SentinelView.standing(this.asked, views, this.sentinels.size());
	}

	/**
	 * Ignores a Sentinel that is behind the others, unless it has been set up anew.
	 * @return whether the master has moved
	 */
	private synchronized boolean adopt(SentinelView view, @Nullable SentinelView itsLast) {
		SentinelView known = this.master;
		if (known != null && view.epoch() < known.epoch() && (itsLast == null || view.epoch() >= itsLast.epoch())) {
			return false;
		}
		this.master = view;
		return known != null && !known.address().equals(view.address());
	}

	public void close() {
		this.closed = true;
		this.sentinels.forEach((sentinel) -> sentinel.news.release());
		this.sentinels.forEach((sentinel) -> Threads.awaitBriefly(sentinel.thread));
	}

	/** A client's connections to one Sentinel. Its methods block. */
	public interface Link extends AutoCloseable {

		SentinelView ask();

		/** Has the task run at each announcement of a new master. */
		default void listen(Runnable announced) {
		}

		@Override
		void close();

	}

	private final class Sentinel {

		private final Supplier<Link> connect;

		private final Semaphore news = new Semaphore(0);

		private volatile @Nullable Thread thread;

		/** Null while it does not answer. */
		private volatile @Nullable SentinelView view;

		private volatile @Nullable RuntimeException trouble;

		/** Its last answer, however old. Only its own thread uses it. */
		private @Nullable SentinelView last;

		Sentinel(Supplier<Link> connect) {
			this.connect = connect;
		}

		void start(Runnable moved) {
			Thread started = Threads.named("sentinel").newThread(() -> watch(moved));
			this.thread = started;
			started.start();
		}

		private void watch(Runnable moved) {
			do {
				try (Link link = this.connect.get()) {
					hear(link.ask(), moved);
					link.listen(this.news::release);
					while (pause()) {
						hear(link.ask(), moved);
					}
				}
				catch (RuntimeException ex) {
					this.view = null;
					this.trouble = ex;
					if (SentinelWatch.this.sentinels.stream().allMatch((other) -> other.trouble != null)) {
						SentinelWatch.this.tried.complete(true);
					}
				}
			}
			while (pause());
		}

		private void hear(SentinelView answer, Runnable moved) {
			this.view = answer;
			if (!answer.namesTheSameAs(this.last) && adopt(answer, this.last)) {
				moved.run();
			}
			this.last = answer;
			SentinelWatch.this.tried.complete(true);
		}

		/** Returns false once the watch is closed. */
		private boolean pause() {
			try {
				if (!SentinelWatch.this.closed && this.news.tryAcquire(PAUSE_MILLIS, TimeUnit.MILLISECONDS)) {
					this.news.drainPermits();
				}
			}
			catch (InterruptedException ex) {
				Thread.currentThread().interrupt();
				return false;
			}
			return !SentinelWatch.this.closed;
		}

	}

}
