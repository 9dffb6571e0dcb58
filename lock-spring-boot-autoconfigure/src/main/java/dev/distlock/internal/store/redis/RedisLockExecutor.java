package dev.distlock.internal.store.redis;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

import dev.distlock.internal.store.Attempt;
import dev.distlock.internal.store.Board;
import dev.distlock.internal.store.CallerThread;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.Token;
import dev.distlock.internal.store.redis.transport.Command;
import dev.distlock.internal.store.redis.transport.Failures;
import dev.distlock.internal.store.redis.transport.Limits;
import dev.distlock.internal.store.redis.transport.Transport;
import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * The protocol on one Redis. Uncontended, a lock is {@code SET NX PX} and the release
 * script.
 */
public final class RedisLockExecutor implements LockExecutor {

	private static final System.Logger LOG = System.getLogger(RedisLockExecutor.class.getName());

	private static final Capabilities CAPABILITIES = Capabilities.all("Redis");

	private static final long HEARTBEAT_MILLIS = 500;

	private static final String YES = "yes";

	private final Connections connections;

	private final KeyLayout layout;

	private final boolean acknowledged;

	/** False for one of several nodes, which must all be asked at once. */
	private final boolean mayBlock;

	private final AtomicBoolean probed = new AtomicBoolean();

	private volatile @Nullable WakeChannel channel;

	public RedisLockExecutor(RedisConnectionFactory factory, Prefixes prefixes, Limits limits) {
		this(new Connections(factory, false, limits), prefixes, limits, true);
	}

	private RedisLockExecutor(Connections connections, Prefixes prefixes, Limits limits, boolean mayBlock) {
		this.connections = connections;
		this.layout = new KeyLayout(prefixes);
		this.acknowledged = limits.acks() > 0;
		this.mayBlock = mayBlock;
	}

	/**
	 * Returns a Redlock node, with a factory of its own that is made like the
	 * application's.
	 */
	public static RedisLockExecutor on(RedisUrl node, Prefixes prefixes, Limits limits,
			@Nullable RedisConnectionFactory like) {
		return new RedisLockExecutor(Connections.to(node, limits, like), prefixes, limits, false);
	}

	@Override
	public Capabilities capabilities() {
		return CAPABILITIES;
	}

	@Override
	public CompletableFuture<Attempt> acquire(String key, Token token, Duration lease, Approach approach) {
		this.connections.inUse();
		if (this.probed.get()) {
			return acquire(key, token, lease, approach, this.mayBlock && CallerThread.borrowToTake(key));
		}
		// No lock is taken where it could not be released.
		return probe(key).exceptionally((failure) -> {
			StoreException known = StoreException.from(failure);
			throw (known.kind() == StoreException.Kind.UNKNOWN)
					? new StoreException(StoreException.Kind.NOT_RUN, String.valueOf(known.getMessage()), known)
					: known;
		}).thenCompose((done) -> acquire(key, token, lease, approach, false));
	}

	private CompletableFuture<Boolean> probe(String key) {
		return run(Script.PROBE, List.of(this.layout.probe(key))).thenApply((reply) -> {
			if (reply.startsWith("TIME ")) {
				throw new StoreException(StoreException.Kind.DENIED,
						"Redis does not let scripts call TIME (" + reply.substring(5)
								+ "). Locks need it: grant +time, or keep them on another Redis with @LockRedis",
						null);
			}
			if (!this.probed.getAndSet(true) && reply.matches("(allkeys|volatile)-.*")) {
				LOG.log(Level.WARNING, "Redis has maxmemory-policy " + reply + ", so it can evict a lock that is held. "
						+ "Set noeviction, or keep locks on another Redis with @LockRedis");
			}
			return true;
		});
	}

	private CompletableFuture<Attempt> acquire(String key, Token token, Duration lease, Approach approach,
			boolean block) {
		if (!approach.firstTry() || !token.mode().isExclusive() || this.acknowledged) {
			return join(key, token, lease, approach);
		}
		String lock = this.layout.lock(key);
		CompletableFuture<@Nullable String> set = this.connections.current()
			.send(lock, new Command.SetIfAbsent(lock, token.text(), lease), (reply) -> false, block);
		if (set.isCompletedExceptionally() && Thread.currentThread().isInterrupted()) {
			// Others in the line rely on this answer, so the script finds it out.
			set = CompletableFuture.completedFuture(null);
		}
		// A refusal proves nothing by itself: the SET may have run twice.
		return set.thenCompose((taken) -> (taken != null) ? CompletableFuture.completedFuture(Attempt.WON)
				: join(key, token, lease, approach).exceptionally((failure) -> {
					throw Failures.afterAWrite(failure);
				}));
	}

	private CompletableFuture<Attempt> join(String key, Token token, Duration lease, Approach approach) {
		// Read before sending: a subscription that starts later can miss the wake-up.
		WakeChannel channel = this.channel;
		boolean woken = channel != null && channel.isReliable();
		List<String> arguments = new ArrayList<>(
				List.of(this.layout.channelPrefix(), token.text(), millis(lease), approach.queue() ? "wait" : "once"));
		approach.further().forEach((further) -> arguments.add(further.text()));
		return withQueue(Script.JOIN, key, arguments, false).thenApply((reply) -> {
			String[] parts = reply.split(" ", 3);
			if (parts[0].equals("busy")) {
				return refusal(parts, woken, approach.queue());
			}
			if (parts[0].equals("claimed") && !approach.firstTry() && channel != null) {
				channel.expectWakeUp();
			}
			return new Attempt.Won(Integer.parseInt(parts[1]));
		});
	}

	/** Another library's release sends no wake-up, and its waiters poll often too. */
	private static Attempt refusal(String[] parts, boolean woken, boolean queued) {
		long ttl = Long.parseLong(parts[1]);
		Token holder = Token.parse(parts[2]);
		long poll = (woken && holder != null) ? HEARTBEAT_MILLIS : ThreadLocalRandom.current().nextLong(10, 50);
		Duration retryIn = Duration.ofMillis((ttl < 0) ? poll : Math.min(poll, ttl + 1));
		return new Attempt.Refused((holder != null) ? holder.instanceName() : null, retryIn, queued,
				parts[2].hashCode());
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, Token token, Duration lease) {
		return run(Script.RENEW, List.of(this.layout.lock(key)), token.text(), millis(lease)).thenApply(YES::equals);
	}

	@Override
	public CompletableFuture<Boolean> release(String key, Token token, Duration keep) {
		return withQueue(Script.RELEASE, key, List.of(this.layout.channelPrefix(), token.text(), millis(keep)),
				this.mayBlock && CallerThread.borrowToRelease(token))
			.thenApply(YES::equals);
	}

	@Override
	public CompletableFuture<Boolean> swap(String key, Token from, Token to, Duration lease) {
		String lock = this.layout.lock(key);
		return (to.mode().isExclusive() ? run(Script.SWAP, List.of(lock), from.text(), to.text(), millis(lease))
				: run(Script.SHARE, List.of(lock, this.layout.queue(key), this.layout.probe(key)),
						this.layout.channelPrefix(), from.text(), to.text()))
			.thenApply(YES::equals);
	}

	@Override
	public Object serverOf(String key) {
		return Objects.requireNonNullElse(this.connections.current().masterOf(this.layout.lock(key)), this);
	}

	/**
	 * In a Cluster, another node may answer in the place of a dead master, with an error.
	 */
	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		Transport transport = this.connections.current();
		String lock = this.layout.lock(key);
		return probe(key).handle((done, failure) -> failure == null
				|| StoreException.from(failure).kind() == StoreException.Kind.DENIED || transport.mayBeStarved(lock)
				|| (!Failures.replyIn(failure).isEmpty() && !transport.isSilent(lock)));
	}

	@Override
	public CompletableFuture<Long> fence(String key, Token token, long least) {
		String counter = this.layout.counter(key);
		return unlessMigrating(
				run(Script.FENCE, List.of(this.layout.lock(key), counter), token.text(), Long.toString(least)),
				() -> run(Script.COUNT, List.of(counter), Long.toString(least)).thenCompose(
						(number) -> renew(key, token, Duration.ZERO).thenApply((held) -> held ? number : "no")))
			.thenApply((reply) -> Script.FENCE.grants(reply) ? Long.parseLong(reply) : 0);
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		WakeChannel channel = new WakeChannel(this.layout.channelPrefix() + instanceId,
				(lock) -> this.layout.forEachKeyOf(lock, listener::wake));
		channel.start(this.connections.start(() -> {
			channel.subscribeAgain();
			listener.moved();
		}));
		this.channel = channel;
		probe("");
		return () -> {
			channel.close();
			this.connections.stop();
		};
	}

	@Override
	public Runnable connect() {
		this.connections.inUse();
		probe("");
		return this.connections::stop;
	}

	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		this.connections.inUse();
		return withQueue(Script.INSPECT, key, List.of(), false).thenApply(RedisLockExecutor::snapshot);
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
		this.connections.inUse();
		return withQueue(Script.EVICT, key, List.of(this.layout.channelPrefix(), token.text(), "0"), false)
			.thenApply(YES::equals);
	}

	@Override
	public Board board() {
		return new RedisBoard(this.connections, this.layout);
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		this.connections.inUse();
		return probe("").handle((done, failure) -> new Quorum((failure == null) ? 1 : 0, 1));
	}

	@Override
	public void close() {
		this.connections.close();
	}

	private CompletableFuture<String> withQueue(Script script, String key, List<String> arguments, boolean block) {
		String lock = this.layout.lock(key);
		return unlessMigrating(
				send(script, new Command.Eval(script.lua(), List.of(lock, this.layout.queue(key)), arguments, false),
						block),
				() -> send(script, new Command.Eval(script.unqueued(), List.of(lock), arguments, false), false));
	}

	/** While a slot migrates, only a script with one key is sure to run. */
	private static CompletableFuture<String> unlessMigrating(CompletableFuture<String> sent,
			Supplier<CompletableFuture<String>> otherwise) {
		return sent.exceptionallyCompose((failure) -> {
			String reply = Failures.replyIn(failure);
			return (reply.startsWith("TRYAGAIN") || reply.contains("non local key")) ? otherwise.get() : sent;
		});
	}

	private CompletableFuture<String> run(Script script, List<String> keys, String... arguments) {
		return send(script, new Command.Eval(script.lua(), keys, List.of(arguments), false), false);
	}

	private CompletableFuture<String> send(Script script, Command.Eval command, boolean block) {
		return this.connections.current()
			.send(command.keys().get(0), command, script::grants, block)
			.thenApply(Objects::requireNonNull);
	}

	private static String millis(Duration time) {
		return Long.toString(time.toMillis());
	}

}
