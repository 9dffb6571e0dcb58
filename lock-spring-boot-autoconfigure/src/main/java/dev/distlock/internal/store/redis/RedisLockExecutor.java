package dev.distlock.internal.store.redis;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;

import dev.distlock.internal.store.Attempt;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.Token;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.DisposableBean;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * The protocol on one Redis. Uncontended, a lock is {@code SET NX PX} and the release
 * script, both through a private {@code StringRedisTemplate}.
 */
public final class RedisLockExecutor implements LockExecutor {

	private static final System.Logger LOG = System.getLogger(RedisLockExecutor.class.getName());

	private static final long HEARTBEAT_MILLIS = 500;

	private static final String WON = "won";

	private static final String YES = "yes";

	private final Shared shared;

	private final KeyLayout layout;

	/** Where a SET or a release goes. Other commands never block the caller. */
	private final Supplier<Link> first;

	public RedisLockExecutor(RedisConnectionFactory factory, RedisOptions options) {
		this(factory, options, () -> {
		});
	}

	private RedisLockExecutor(RedisConnectionFactory factory, RedisOptions options, AutoCloseable owned) {
		Link link = Clients.link(factory, options);
		this.shared = new Shared(factory, options, owned, link, new AtomicBoolean(), new AtomicReference<>());
		this.layout = new KeyLayout(options.keyPrefix());
		this.first = () -> link;
		probe("");
	}

	private RedisLockExecutor(RedisLockExecutor background) {
		this.shared = background.shared;
		this.layout = background.layout;
		this.first = this.shared.link()::blocking;
	}

	/** Connects through a factory of its own, made like the application's. */
	public static RedisLockExecutor on(RedisUrl node, RedisOptions options, @Nullable RedisConnectionFactory like) {
		RedisConnectionFactory factory = Clients.factoryFor(node, options.commandTimeout(), like);
		return new RedisLockExecutor(factory, options, ((DisposableBean) factory)::destroy);
	}

	@Override
	public CompletableFuture<Attempt> acquire(String key, Token token, Duration lease, Approach approach) {
		if (this.shared.probed().get()) {
			return acquire(this.first.get(), key, token, lease, approach);
		}
		// No lock is taken where it could not be released.
		return probe(key).thenCompose((done) -> acquire(this.shared.link(), key, token, lease, approach));
	}

	private CompletableFuture<?> probe(String key) {
		return this.shared.link().run(Script.PROBE, List.of(this.layout.probe(key))).thenAccept((policy) -> {
			if (!this.shared.probed().getAndSet(true) && policy.matches("(allkeys|volatile)-.*")) {
				LOG.log(Level.WARNING,
						"Redis has maxmemory-policy " + policy + ", so it can evict a lock that is held. "
								+ "Set noeviction, or keep locks on another Redis with @LockRedis");
			}
		});
	}

	private CompletableFuture<Attempt> acquire(Link link, String key, Token token, Duration lease, Approach approach) {
		if (!approach.firstTry() || !token.exclusive() || this.shared.options().acks() > 0) {
			return join(this.shared.link(), key, token, lease, approach.queue());
		}
		CompletableFuture<Boolean> set = link.setIfAbsent(this.layout.lock(key), token.text(), lease);
		if (set.isCompletedExceptionally() && Thread.currentThread().isInterrupted()) {
			// Others in the line rely on this answer, so the script finds it out.
			set = CompletableFuture.completedFuture(false);
		}
		// A refusal proves nothing by itself: the SET may have run twice.
		return set.thenCompose((taken) -> taken ? CompletableFuture.completedFuture(Attempt.WON)
				: join(this.shared.link(), key, token, lease, approach.queue()).exceptionally((failure) -> {
					throw Failures.afterAWrite(failure);
				}));
	}

	private CompletableFuture<Attempt> join(Link link, String key, Token token, Duration lease, boolean queue) {
		// Read before sending: a subscription that starts later can miss the wake-up.
		WakeChannel channel = this.shared.channel().get();
		long poll = (channel != null && channel.isSubscribed()) ? HEARTBEAT_MILLIS
				: ThreadLocalRandom.current().nextLong(10, 50);
		return link
			.run(Script.JOIN, lockAndQueue(key), this.layout.channelPrefix(), token.text(), millis(lease),
					queue ? "wait" : "once")
			.thenApply((reply) -> WON.equals(reply) ? Attempt.WON : refusal(reply, poll, queue));
	}

	private static Attempt refusal(String reply, long poll, boolean queued) {
		String[] parts = reply.split(" ", 3);
		long ttl = Long.parseLong(parts[1]);
		Duration retryIn = Duration.ofMillis((ttl < 0) ? poll : Math.min(poll, ttl + 1));
		Token holder = Token.parse(parts[2]);
		return new Attempt.Refused((holder != null) ? holder.instanceName() : null, retryIn, queued);
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, Token token, Duration lease) {
		return this.shared.link()
			.run(Script.RENEW, List.of(this.layout.lock(key)), token.text(), millis(lease))
			.thenApply(YES::equals);
	}

	@Override
	public CompletableFuture<Boolean> release(String key, Token token, Duration keep) {
		return this.first.get()
			.run(Script.RELEASE, lockAndQueue(key), this.layout.channelPrefix(), token.text(), millis(keep))
			.thenApply(YES::equals);
	}

	@Override
	public CompletableFuture<Long> fence(String key, Token token, long least) {
		return this.shared.link()
			.run(Script.FENCE, List.of(this.layout.lock(key), this.layout.counter(key)), token.text(),
					Long.toString(least))
			.thenApply((reply) -> Script.FENCE.grants(reply) ? Long.parseLong(reply) : 0);
	}

	@Override
	public Runnable listen(String instanceId, Consumer<String> wakeUp) {
		WakeChannel channel = new WakeChannel(this.shared.factory(), this.layout.channelPrefix() + instanceId,
				(lock) -> wakeUp.accept(this.layout.keyOf(lock)));
		this.shared.channel().set(channel);
		return channel::close;
	}

	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		return this.shared.link().run(Script.INSPECT, lockAndQueue(key)).thenApply(RedisLockExecutor::snapshot);
	}

	private static Snapshot snapshot(String reply) {
		Snapshot found = new Snapshot(new ArrayList<>(), new ArrayList<>());
		reply.lines().map((line) -> line.split(" ", 2)).forEach((parts) -> {
			Token token = Token.parse(parts[1]);
			if (parts[0].equals("queued")) {
				found.queue().add(Objects.requireNonNull(token));
			}
			else {
				long millis = Long.parseLong(parts[0]);
				found.holders().add(new Snapshot.Entry(token, (millis < 0) ? null : Duration.ofMillis(millis)));
			}
		});
		return found;
	}

	@Override
	public CompletableFuture<Boolean> evict(String key, Token token) {
		return this.shared.link()
			.run(Script.EVICT, lockAndQueue(key), this.layout.channelPrefix(), token.text(), "0")
			.thenApply(YES::equals);
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		return probe("").handle((done, failure) -> new Quorum((failure == null) ? 1 : 0, 1));
	}

	@Override
	public LockExecutor blocking() {
		return new RedisLockExecutor(this);
	}

	@Override
	public void close() {
		this.shared.link().close();
		try {
			this.shared.owned().close();
		}
		catch (Exception ex) {
			LOG.log(Level.WARNING, "A connection factory could not be closed", ex);
		}
	}

	private List<String> lockAndQueue(String key) {
		return List.of(this.layout.lock(key), this.layout.queue(key));
	}

	private static String millis(Duration time) {
		return Long.toString(time.toMillis());
	}

	/** What the blocking view has in common with the executor that made it. */
	private record Shared(RedisConnectionFactory factory, RedisOptions options, AutoCloseable owned, Link link,
			AtomicBoolean probed, AtomicReference<WakeChannel> channel) {
	}

}
