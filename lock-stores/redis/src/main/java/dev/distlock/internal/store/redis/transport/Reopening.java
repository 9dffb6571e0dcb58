package dev.distlock.internal.store.redis.transport;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Holds a connection, or another resource that can close by itself. A caller that finds
 * it closed never blocks: a new one is opened on another thread, one attempt at a time.
 */
public final class Reopening<T> {

	private static final long PAUSE_AFTER_FAILURE = TimeUnit.MILLISECONDS.toNanos(50);

	private final ThreadFactory threads = Threads.named("connect");

	private final Supplier<T> open;

	private final Predicate<T> isOpen;

	private final Consumer<T> close;

	/** Written under this object's monitor, which also guards the fields below. */
	private volatile @Nullable CompletableFuture<T> current;

	private long attemptedAt;

	private @Nullable Thread opener;

	private boolean closed;

	public Reopening(Supplier<T> open, Predicate<T> isOpen, Consumer<T> close) {
		this.open = open;
		this.isOpen = isOpen;
		this.close = close;
	}

	public @Nullable T ifOpen() {
		CompletableFuture<T> last = this.current;
		T value = (last != null && last.isDone() && !last.isCompletedExceptionally()) ? Waits.join(last) : null;
		return (value != null && this.isOpen.test(value)) ? value : null;
	}

	public CompletableFuture<T> get() {
		T value = ifOpen();
		return (value != null) ? CompletableFuture.completedFuture(value) : reopen();
	}

	private synchronized CompletableFuture<T> reopen() {
		if (this.closed) {
			return CompletableFuture.failedFuture(new IllegalStateException("The connection has been closed"));
		}
		CompletableFuture<T> last = this.current;
		if (last != null && (!last.isDone() || ifOpen() != null
				|| (last.isCompletedExceptionally() && System.nanoTime() - this.attemptedAt < PAUSE_AFTER_FAILURE))) {
			return last;
		}
		CompletableFuture<T> next = new CompletableFuture<>();
		this.current = next;
		this.attemptedAt = System.nanoTime();
		this.opener = this.threads.newThread(() -> replace(last, next));
		this.opener.start();
		return next;
	}

	private void replace(@Nullable CompletableFuture<T> last, CompletableFuture<T> next) {
		try {
			if (last != null) {
				last.thenAccept(this.close);
			}
			T opened = this.open.get();
			if (!next.complete(opened)) {
				this.close.accept(opened);
			}
		}
		catch (RuntimeException | LinkageError ex) {
			next.completeExceptionally(ex);
		}
	}

	/** Closes what is open or being opened. The next use opens it again. */
	public void reset() {
		CompletableFuture<T> last;
		synchronized (this) {
			last = this.current;
			this.current = null;
		}
		if (last != null) {
			last.completeExceptionally(new IllegalStateException("The connection has been closed"));
			last.thenAccept(this.close);
		}
	}

	/**
	 * Closes for good. It waits briefly for an attempt under way, whose socket would leak
	 * if the client were shut down meanwhile.
	 */
	public void close() {
		Thread last;
		synchronized (this) {
			this.closed = true;
			last = this.opener;
		}
		reset();
		Threads.awaitBriefly(last);
	}

}
