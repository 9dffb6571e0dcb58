package dev.distlock.internal.store.redis;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.redis.transport.Driver;
import dev.distlock.internal.store.redis.transport.Transport;
import dev.distlock.internal.support.LogOnce;
import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/**
 * This instance's one subscription, which a thread of its own keeps up. A subscription
 * can die with no sign, and some instances may lack the right to publish. Both show when
 * polls find that we were given more keys than wake-ups have told of.
 */
final class WakeChannel {

	private static final System.Logger LOG = System.getLogger(WakeChannel.class.getName());

	/** How much later than the answer to a poll its wake-up may come. */
	private static final long LATE = TimeUnit.MILLISECONDS.toNanos(250);

	/** A hand-off lasts one second, so an older message was about another one. */
	private static final long STALE = TimeUnit.MILLISECONDS.toNanos(1500);

	/** How long waiters poll after a missed wake-up, at least. */
	private static final long DISTRUST = TimeUnit.SECONDS.toNanos(5);

	private static final long TO_SUBSCRIBE = TimeUnit.SECONDS.toNanos(5);

	/** What {@code turns.lua} publishes. */
	private static final Pattern TURN = Pattern.compile("(?:next|granted (\\d{1,18}) ([^\\n]+))\\n(.*)",
			Pattern.DOTALL);

	private final String name;

	private final KeyLayout layout;

	private final LockExecutor.Listener listener;

	private final CountDownLatch closed = new CountDownLatch(1);

	private final LogOnce log = new LogOnce();

	/** Completing it ends the current subscription. */
	private volatile CompletableFuture<Boolean> ended = new CompletableFuture<>();

	private volatile boolean subscribed;

	private volatile @Nullable Thread thread;

	/** This object's monitor guards the fields from here on. */
	private long heard;

	/** How many wake-ups should have been heard by now. */
	private long owed;

	private long heardAt = System.nanoTime();

	private long missedAt = this.heardAt - DISTRUST;

	private long replacedAt = this.missedAt;

	WakeChannel(KeyLayout layout, String instanceId, LockExecutor.Listener listener) {
		this.name = layout.channelPrefix() + instanceId;
		this.layout = layout;
		this.listener = listener;
	}

	void start(Transport transport) {
		Thread started = Threads.named("wake-ups").newThread(() -> keepSubscribed(transport));
		this.thread = started;
		started.start();
	}

	boolean isSubscribed() {
		return this.subscribed;
	}

	/** Whether a waiter can count on being woken. */
	synchronized boolean isReliable() {
		return this.subscribed && this.heardAt - this.missedAt > 0 && System.nanoTime() - this.missedAt >= DISTRUST;
	}

	/** A poll found that Redis had given us a key, so a wake-up should tell of it. */
	synchronized void expectWakeUp() {
		if (!this.subscribed) {
			return;
		}
		if (System.nanoTime() - this.heardAt > STALE) {
			this.owed = Math.max(this.owed, this.heard);
		}
		long number = ++this.owed;
		if (this.heard < number) {
			TimeLimits.after(LATE, () -> replaceUnlessHeard(number));
		}
	}

	private synchronized void replaceUnlessHeard(long number) {
		if (this.heard >= number) {
			return;
		}
		// The missing ones will never come, and must not count against later ones.
		this.heard = this.owed;
		this.missedAt = System.nanoTime();
		if (this.missedAt - this.replacedAt < DISTRUST) {
			return;
		}
		this.replacedAt = this.missedAt;
		// Both steps may block, which the thread for time limits must not.
		Threads.named("wake-ups").newThread(() -> {
			subscribeAgain();
			this.log.once("A wake-up did not arrive, so waiters poll until they do again. "
					+ "Check that every instance may PUBLISH to the ~wake: channels");
		}).start();
	}

	private void hear(String channel, String message) {
		if (channel.equals(this.name)) {
			countWakeUp();
			this.layout.forEachKeyOf(message, this.listener::wake);
			return;
		}
		Matcher turn = TURN.matcher(message);
		if (!turn.matches()) {
			return;
		}
		if (turn.group(1) == null) {
			this.layout.forEachKeyOf(turn.group(3), this.listener::next);
			return;
		}
		countWakeUp();
		Duration lease = Duration.ofMillis(Long.parseLong(turn.group(1)));
		this.layout.forEachKeyOf(turn.group(3), (key) -> this.listener.granted(key, turn.group(2), lease));
	}

	private synchronized void countWakeUp() {
		this.heard++;
		this.heardAt = System.nanoTime();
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
		TimeLimits.unlessDone(end, TO_SUBSCRIBE, () -> {
			if (!this.subscribed) {
				end.complete(true);
			}
		});
		try {
			if (this.closed.getCount() > 0) {
				transport.listen(new Driver.Subscription(List.of(this.name, this.name + ":turn"), this::onSubscribed,
						this::hear, end));
			}
		}
		catch (RuntimeException ex) {
			LOG.log(Level.DEBUG, "No wake-up subscription; waiters poll until there is one", ex);
		}
		finally {
			end.complete(true);
		}
	}

	private void onSubscribed() {
		this.subscribed = true;
		this.listener.subscribed();
	}

	/** The connection must be given back before its client or its pool closes. */
	void close() {
		this.closed.countDown();
		this.ended.complete(true);
		Threads.awaitBriefly(this.thread);
	}

}
