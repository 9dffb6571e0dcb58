package dev.distlock.internal.store.redis.transport;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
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

	/** Completes once a Sentinel has answered, or each has failed to. */
	private final CompletableFuture<Boolean> tried = new CompletableFuture<>();

	private volatile @Nullable SentinelView master;

	/** The master that was last asked about. Guarded by this object's monitor. */
	private SentinelView.Master asked = SentinelView.Master.NONE;

	private volatile boolean closed;

	/** The function connects to the Sentinel at one of the addresses, and may block. */
	public <A> SentinelWatch(Collection<A> addresses, Function<A, Link> connect, Duration timeout) {
		this.sentinels = addresses.stream().map((address) -> new Sentinel(() -> connect.apply(address))).toList();
		this.timeout = timeout;
	}

	public void start(Runnable moved) {
		this.sentinels.forEach((sentinel) -> sentinel.start(moved));
	}

	public void awaitFirstAnswer() {
		TimeLimits.awaitEnd(this.tried, this.timeout.toNanos());
	}

	/**
	 * Returns the master that was last named, even while no Sentinel can be reached. It
	 * waits for the first answer.
	 */
	public Address master() {
		awaitFirstAnswer();
		SentinelView named = this.master;
		if (named == null) {
			throw new IllegalStateException("No Sentinel has named a master", this.sentinels.get(0).lastFailure);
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
	 * Takes the master from a view, unless its epoch is behind the known one. A Sentinel
	 * whose own epoch has fallen was set up anew, and is believed.
	 * @return whether the master has moved
	 */
	private synchronized boolean adopt(SentinelView view, @Nullable SentinelView previous) {
		SentinelView known = this.master;
		if (known != null && view.epoch() < known.epoch() && (previous == null || view.epoch() >= previous.epoch())) {
			return false;
		}
		this.master = view;
		return known != null && !known.address().equals(view.address());
	}

	public void close() {
		this.closed = true;
		this.sentinels.forEach((sentinel) -> sentinel.announcements.release());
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

		private final Semaphore announcements = new Semaphore(0);

		private volatile @Nullable Thread thread;

		/** Null while this Sentinel does not answer. */
		private volatile @Nullable SentinelView view;

		private volatile @Nullable RuntimeException lastFailure;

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
					link.listen(this.announcements::release);
					while (pause()) {
						hear(link.ask(), moved);
					}
				}
				catch (RuntimeException ex) {
					this.view = null;
					this.lastFailure = ex;
					if (SentinelWatch.this.sentinels.stream().allMatch((other) -> other.lastFailure != null)) {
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
				if (!SentinelWatch.this.closed && this.announcements.tryAcquire(PAUSE_MILLIS, TimeUnit.MILLISECONDS)) {
					this.announcements.drainPermits();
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
