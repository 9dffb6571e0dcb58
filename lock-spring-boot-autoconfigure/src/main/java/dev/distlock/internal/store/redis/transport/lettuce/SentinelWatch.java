package dev.distlock.internal.store.redis.transport.lettuce;

import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.TimeLimits;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.sentinel.api.sync.RedisSentinelCommands;
import org.jspecify.annotations.Nullable;

/**
 * Knows which master the Sentinels name. Lettuce asks them only when it connects, and so
 * stays with a replaced master for as long as that takes writes. Each Sentinel has a
 * thread here, which asks at every announcement, and twice a second in case one is lost.
 */
final class SentinelWatch {

	private static final long PAUSE_MILLIS = 500;

	private final Connector connector;

	private final RedisURI uri;

	private final CompletableFuture<Boolean> answered = new CompletableFuture<>();

	private volatile @Nullable Answer master;

	private volatile @Nullable RuntimeException trouble;

	private volatile boolean closed;

	SentinelWatch(Connector connector, RedisURI uri) {
		this.connector = connector;
		this.uri = uri;
	}

	void start(Runnable moved) {
		for (RedisURI sentinel : this.uri.getSentinels()) {
			Threads.named("sentinel").newThread(() -> watch(this.connector.bounded(sentinel), moved)).start();
		}
	}

	/**
	 * Waits for the first answer. While no Sentinel can be reached, the last one stands.
	 */
	RedisURI master() {
		TimeLimits.awaitEnd(this.answered, this.connector.commandTimeout.toNanos() / 2);
		Answer named = this.master;
		if (named == null) {
			throw new IllegalStateException("No Sentinel has named a master", this.trouble);
		}
		return this.connector.like(this.uri, named.address().getHostString(), named.address().getPort());
	}

	private void watch(RedisURI sentinel, Runnable moved) {
		Semaphore news = new Semaphore(0);
		Answer last = null;
		do {
			try (var questions = this.connector.client.connectSentinel(sentinel);
					var announcements = this.connector.subscriber(sentinel, (channel, message) -> news.release(),
							() -> {
							})) {
				announcements.async().subscribe("+switch-master", "+promoted-slave");
				do {
					Answer answer = ask(questions.sync());
					if (!answer.equals(last) && adopt(answer, last)) {
						moved.run();
					}
					last = answer;
					this.answered.complete(true);
				}
				while (pause(news) && announcements.isOpen());
			}
			catch (RuntimeException ex) {
				this.trouble = ex;
			}
		}
		while (pause(news));
	}

	/** The epoch comes first: the address is then at least as new. */
	private Answer ask(RedisSentinelCommands<String, String> sentinel) {
		String name = this.uri.getSentinelMasterId();
		long epoch;
		try {
			epoch = Long.parseLong(sentinel.master(name).getOrDefault("config-epoch", "0"));
		}
		catch (RedisCommandExecutionException denied) {
			epoch = 0;
		}
		return new Answer(epoch, (InetSocketAddress) Objects.requireNonNull(sentinel.getMasterAddrByName(name),
				"Sentinel knows no such master"));
	}

	/**
	 * Ignores a Sentinel that is behind the others, unless it has been set up anew.
	 * @return whether the master has moved
	 */
	private synchronized boolean adopt(Answer answer, @Nullable Answer itsLast) {
		Answer known = this.master;
		if (known != null && answer.epoch() < known.epoch() && (itsLast == null || answer.epoch() >= itsLast.epoch())) {
			return false;
		}
		this.master = answer;
		return known != null && !known.address().equals(answer.address());
	}

	/** Returns false once it is closed. */
	private boolean pause(Semaphore news) {
		try {
			if (!this.closed && news.tryAcquire(PAUSE_MILLIS, TimeUnit.MILLISECONDS)) {
				news.drainPermits();
			}
		}
		catch (InterruptedException ex) {
			Thread.currentThread().interrupt();
			return false;
		}
		return !this.closed;
	}

	void close() {
		this.closed = true;
	}

	private record Answer(long epoch, InetSocketAddress address) {
	}

}
