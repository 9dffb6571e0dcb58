package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.Threads;
import dev.distlock.internal.store.Waits;
import org.jspecify.annotations.Nullable;

/** Keeps one session open, connecting in the background whenever there is none. */
final class LettuceConnector {

	private static final long PAUSE_AFTER_FAILURE = TimeUnit.MILLISECONDS.toNanos(50);

	private final Supplier<LettuceSession> opener;

	private final Duration timeout;

	/** Written under this object's lock, which also guards the fields below. */
	private volatile CompletableFuture<LettuceSession> current = new CompletableFuture<>();

	private long lastAttempt;

	private boolean closed;

	LettuceConnector(Supplier<LettuceSession> opener, Duration timeout) {
		this.opener = opener;
		this.timeout = timeout;
		connect();
	}

	/** Returns the session if it is ready now. */
	@Nullable LettuceSession ready() {
		CompletableFuture<LettuceSession> future = this.current;
		LettuceSession session = (future.isDone() && !future.isCompletedExceptionally()) ? Waits.join(future) : null;
		return (session != null && session.isOpen()) ? session : null;
	}

	/** Returns a future of the caller's own, which has no time limit yet. */
	CompletableFuture<LettuceSession> session() {
		LettuceSession session = ready();
		return (session != null) ? CompletableFuture.completedFuture(session) : reconnect().copy();
	}

	private synchronized CompletableFuture<LettuceSession> reconnect() {
		long sinceAttempt = System.nanoTime() - this.lastAttempt;
		if (!this.current.isDone()) {
			// An attempt can hang for a minute on a server that is no longer the master.
			if (sinceAttempt > this.timeout.toNanos()) {
				connect();
			}
		}
		else if (!this.closed && ready() == null
				&& (!this.current.isCompletedExceptionally() || sinceAttempt > PAUSE_AFTER_FAILURE)) {
			this.current.thenAccept(LettuceSession::close);
			this.current = new CompletableFuture<>();
			connect();
		}
		return this.current;
	}

	private synchronized void connect() {
		CompletableFuture<LettuceSession> target = this.current;
		this.lastAttempt = System.nanoTime();
		Threads.named("connect").newThread(() -> {
			try {
				LettuceSession session = this.opener.get();
				if (!target.complete(session)) {
					session.close();
				}
			}
			catch (RuntimeException ex) {
				target.completeExceptionally(ex);
			}
		}).start();
	}

	void close() {
		StoreException reason = new StoreException(StoreException.Kind.DENIED, "The application has shut down", null);
		CompletableFuture<LettuceSession> last;
		synchronized (this) {
			this.closed = true;
			last = this.current;
			this.current = CompletableFuture.failedFuture(reason);
		}
		last.completeExceptionally(reason);
		last.thenAccept(LettuceSession::close);
	}

}
