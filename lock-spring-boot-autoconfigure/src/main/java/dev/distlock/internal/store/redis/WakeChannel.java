package dev.distlock.internal.store.redis;

import java.lang.System.Logger.Level;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import dev.distlock.internal.store.redis.transport.Driver;
import dev.distlock.internal.store.redis.transport.Transport;
import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/**
 * This instance's one subscription, kept up by a thread of its own. It can be dead with
 * no sign, or others may not publish to it, so it counts the wake-ups that it is owed.
 */
final class WakeChannel {

	private static final System.Logger LOG = System.getLogger(WakeChannel.class.getName());

	/** How much later than the answer to a poll its wake-up may come. */
	private static final long LATE = TimeUnit.MILLISECONDS.toNanos(250);

	/** A wake-up that is older has outlived its grant. */
	private static final long STALE = TimeUnit.MILLISECONDS.toNanos(1500);

	private static final long DISTRUST = TimeUnit.SECONDS.toNanos(5);

	private final String name;

	private final Consumer<String> listener;

	private final CountDownLatch closed = new CountDownLatch(1);

	private volatile CompletableFuture<Boolean> ended = new CompletableFuture<>();

	private volatile boolean subscribed;

	private volatile @Nullable Thread thread;

	/** This object's monitor guards the fields from here on. */
	private long heard;

	private long owed;

	private long heardAt = System.nanoTime();

	private long missedAt = this.heardAt - DISTRUST;

	private long renewedAt = this.missedAt;

	private boolean warned;

	WakeChannel(String name, Consumer<String> listener) {
		this.name = name;
		this.listener = listener;
	}

	void start(Transport transport) {
		Thread started = Threads.named("wake-ups").newThread(() -> keepSubscribed(transport));
		this.thread = started;
		started.start();
	}

	/** Whether a waiter can count on being woken. */
	synchronized boolean isReliable() {
		return this.subscribed && this.heardAt - this.missedAt > 0 && System.nanoTime() - this.missedAt >= DISTRUST;
	}

	/** A key was found handed to this instance, of which a wake-up should tell. */
	synchronized void expectWakeUp() {
		if (!this.subscribed) {
			return;
		}
		if (System.nanoTime() - this.heardAt > STALE) {
			this.owed = Math.max(this.owed, this.heard);
		}
		long number = ++this.owed;
		if (this.heard < number) {
			TimeLimits.after(LATE, () -> check(number));
		}
	}

	private synchronized void check(long number) {
		if (this.heard >= number) {
			return;
		}
		this.heard = this.owed;
		this.missedAt = System.nanoTime();
		if (this.missedAt - this.renewedAt >= DISTRUST) {
			this.renewedAt = this.missedAt;
			boolean warn = !this.warned;
			this.warned = true;
			// Both may block, which the thread for time limits must not.
			Threads.named("wake-ups").newThread(() -> {
				subscribeAgain();
				LOG.log(warn ? Level.WARNING : Level.DEBUG,
						"A wake-up did not arrive, so waiters poll until they do again. "
								+ "Check that every instance may PUBLISH to the ~wake: channels");
			}).start();
		}
	}

	private void hear(String message) {
		synchronized (this) {
			this.heard++;
			this.heardAt = System.nanoTime();
		}
		this.listener.accept(message);
	}

	void subscribeAgain() {
		this.ended.complete(true);
	}

	private void keepSubscribed(Transport transport) {
		try {
			long pause = 0;
			while (!this.closed.await(pause, TimeUnit.MILLISECONDS)) {
				subscribe(transport);
				pause = this.subscribed ? 100 : Math.min(2 * pause + 100, 5000);
				this.subscribed = false;
			}
		}
		catch (InterruptedException ex) {
			Thread.currentThread().interrupt();
		}
	}

	private void subscribe(Transport transport) {
		CompletableFuture<Boolean> end = new CompletableFuture<>();
		this.ended = end;
		TimeLimits.unlessDone(end, DISTRUST, () -> {
			if (!this.subscribed) {
				end.complete(true);
			}
		});
		try {
			if (this.closed.getCount() > 0) {
				transport.listen(new Driver.Subscription(this.name, () -> this.subscribed = true, this::hear, end));
			}
		}
		catch (RuntimeException ex) {
			LOG.log(Level.DEBUG, "No wake-up subscription; waiters poll until there is one", ex);
		}
		finally {
			end.complete(true);
		}
	}

	/** The connection must be given back before its client or its pool closes. */
	void close() {
		this.closed.countDown();
		this.ended.complete(true);
		Threads.awaitBriefly(this.thread);
	}

}
