package dev.distlock.internal.store.redis;

import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import dev.distlock.internal.store.Threads;
import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.connection.Message;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.SubscriptionListener;

/** This instance's one subscription, kept up by a thread of its own. */
final class WakeChannel implements MessageListener, SubscriptionListener {

	private static final System.Logger LOG = System.getLogger(WakeChannel.class.getName());

	private final RedisConnectionFactory factory;

	private final String name;

	private final Consumer<String> listener;

	private final CountDownLatch closed = new CountDownLatch(1);

	private final Thread thread;

	/** Set while a client keeps the thread inside its subscription. */
	private volatile @Nullable Runnable unsubscribe;

	private volatile boolean subscribed;

	WakeChannel(RedisConnectionFactory factory, String name, Consumer<String> listener) {
		this.factory = factory;
		this.name = name;
		this.listener = listener;
		this.thread = Threads.named("wake-ups").newThread(this::keepSubscribed);
		this.thread.start();
	}

	boolean isSubscribed() {
		return this.subscribed;
	}

	private void keepSubscribed() {
		try {
			long pause = 0;
			while (!this.closed.await(pause, TimeUnit.MILLISECONDS)) {
				subscribe();
				pause = this.subscribed ? 100 : Math.min(2 * pause + 100, 5000);
				this.subscribed = false;
			}
		}
		catch (InterruptedException ex) {
			Thread.currentThread().interrupt();
		}
	}

	private void subscribe() throws InterruptedException {
		try (RedisConnection opened = this.factory.getConnection()) {
			if (Clients.isJedis(opened)) {
				JedisClient.listen(opened, this.name, this::subscribedUntil, this.listener);
			}
			else {
				// Lettuce returns, and subscribes again by itself.
				opened.subscribe(this, this.name.getBytes(StandardCharsets.UTF_8));
				this.closed.await();
			}
		}
		catch (RuntimeException ex) {
			LOG.log(Level.DEBUG, "No wake-up subscription; waiters poll until there is one", ex);
		}
		finally {
			this.unsubscribe = null;
		}
	}

	@Override
	public void onChannelSubscribed(byte[] channel, long count) {
		this.subscribed = true;
	}

	private void subscribedUntil(Runnable end) {
		this.subscribed = true;
		this.unsubscribe = end;
		if (this.closed.getCount() == 0) {
			unsubscribe();
		}
	}

	@Override
	public void onMessage(Message message, byte @Nullable [] pattern) {
		this.listener.accept(new String(message.getBody(), StandardCharsets.UTF_8));
	}

	/** Gives the connection a moment to close before its factory does. */
	void close() {
		this.closed.countDown();
		unsubscribe();
		try {
			this.thread.join(200);
		}
		catch (InterruptedException ex) {
			Thread.currentThread().interrupt();
		}
	}

	private synchronized void unsubscribe() {
		Runnable end = this.unsubscribe;
		this.unsubscribe = null;
		try {
			if (end != null) {
				end.run();
			}
		}
		catch (RuntimeException ex) {
			LOG.log(Level.DEBUG, "The wake-up subscription was gone already", ex);
		}
	}

}
