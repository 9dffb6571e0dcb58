package dev.distlock.internal.store.redis;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.Release;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.redis.transport.Acks;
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

	private final Scripts scripts;

	private final Sharding sharding;

	private final Batch heartbeats;

	private final Batch releases;

	private final int acks;

	/** False for one of several nodes, which must all be asked at once, key by key. */
	private final boolean alone;

	private final AtomicBoolean probed = new AtomicBoolean();

	private volatile @Nullable WakeChannel channel;

	public RedisLockExecutor(RedisConnectionFactory factory, Prefixes prefixes, Limits limits) {
		this(new Connections(factory, false, limits, new KeyLayout(prefixes)), prefixes, limits, true);
	}

	private RedisLockExecutor(Connections connections, Prefixes prefixes, Limits limits, boolean alone) {
		this.connections = connections;
		this.layout = new KeyLayout(prefixes);
		this.acks = limits.acks();
		this.alone = alone;
		this.scripts = new Scripts(connections);
		this.sharding = new Sharding(connections, this.scripts, prefixes, this.layout);
		BooleanSupplier together = () -> alone && this.sharding.isOneServer();
		this.heartbeats = new Batch(this.scripts, Script.JOIN, together);
		this.releases = new Batch(this.scripts, Script.RELEASE, together);
	}

	/**
	 * Returns a Redlock node, with a factory of its own that is made like the
	 * application's.
	 */
	public static RedisLockExecutor on(RedisUrl node, Prefixes prefixes, Limits limits,
			@Nullable RedisConnectionFactory like) {
		return new RedisLockExecutor(Connections.to(node, limits, new KeyLayout(prefixes), like), prefixes, limits,
				false);
	}

	@Override
	public Capabilities capabilities() {
		return CAPABILITIES;
	}

	@Override
	public CompletableFuture<AcquireResult> acquire(String key, HoldId token, Duration lease, AcquireOptions approach) {
		this.connections.inUse();
		if (this.probed.get()) {
			return acquire(key, token, lease, approach, this.alone && approach.mayBlock());
		}
		// No lock is taken where it could not be released.
		return probe(key).exceptionally((failure) -> {
			throw Failures.beforeAWrite(failure);
		}).thenCompose((done) -> acquire(key, token, lease, approach, false));
	}

	private CompletableFuture<Boolean> probe(String key) {
		return this.scripts.run(Script.PROBE, List.of(this.layout.probe(key))).thenApply((reply) -> {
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

	private CompletableFuture<AcquireResult> acquire(String key, HoldId token, Duration lease, AcquireOptions approach,
			boolean block) {
		boolean mayTakeAtOnce = approach.firstTry() && token.mode().isExclusive();
		if (mayTakeAtOnce && !approach.further().isEmpty()) {
			return takeTogether(key, token, lease, approach);
		}
		if (!mayTakeAtOnce || approach.fenced()) {
			return join(key, token, lease, approach);
		}
		String lock = this.layout.lock(key);
		CompletableFuture<@Nullable String> set = this.connections.current()
			.send(lock, new Command.SetIfAbsent(lock, token.text(), lease), (reply) -> true, block);
		if (set.isCompletedExceptionally() && Thread.currentThread().isInterrupted()) {
			// Others in the line rely on this answer, so the script finds it out.
			set = CompletableFuture.completedFuture(null);
		}
		// A refusal proves nothing by itself: the SET may have run twice.
		return set.thenCompose((taken) -> (taken != null) ? CompletableFuture.completedFuture(AcquireResult.WON)
				: Scripts.afterAWrite(join(key, token, lease, approach)));
	}

	private CompletableFuture<AcquireResult> takeTogether(String key, HoldId token, Duration lease,
			AcquireOptions approach) {
		List<String> locks = new ArrayList<>(List.of(this.layout.lock(key)));
		List<String> arguments = new ArrayList<>(List.of(millis(lease), token.text()));
		for (AcquireOptions.Further further : approach.further()) {
			locks.add(this.layout.lock(further.key()));
			arguments.add(further.id().text());
		}
		return Scripts.ifRefused(this.scripts.send(Script.TAKE, Script.TAKE.lua(), locks, arguments, false), "no")
			.thenCompose((taken) -> Script.TAKE.grants(taken)
					? CompletableFuture.completedFuture(new AcquireResult.Won(Integer.parseInt(taken) - 1, 0))
					: join(key, token, lease, approach));
	}

	@Override
	public boolean takesTogether(String key, String other) {
		return this.alone && this.sharding.areTogether(key, other);
	}

	private CompletableFuture<AcquireResult> join(String key, HoldId token, Duration lease, AcquireOptions approach) {
		// Read before sending: a subscription that starts later can miss the wake-up.
		WakeChannel channel = this.channel;
		boolean woken = channel != null && channel.isReliable();
		List<String> arguments = new ArrayList<>(
				List.of(this.layout.channelPrefix(), token.text(), millis(lease), approach.queue() ? "wait" : "once"));
		if (token.mode().isPermit()) {
			approach.further().forEach((further) -> arguments.add(further.id().text()));
		}
		List<String> keys = this.layout.lockAndQueue(key);
		CompletableFuture<String> sent;
		if (approach.routine() && approach.further().isEmpty() && this.sharding.isTried(key)) {
			sent = this.heartbeats.runSoon(keys, arguments);
		}
		else {
			sent = this.scripts.withQueue(Script.JOIN,
					approach.fenced() ? List.of(keys.get(0), keys.get(1), this.layout.counter(key)) : keys, arguments,
					false);
		}
		return sent.thenApply((reply) -> {
			String[] parts = reply.split(" ", 3);
			if (parts[0].equals("busy")) {
				return refusal(parts, woken, approach.queue());
			}
			if (parts[0].equals("claimed") && !approach.firstTry() && channel != null) {
				channel.expectWakeUp();
			}
			return new AcquireResult.Won(Integer.parseInt(parts[1]), Long.parseLong(parts[2]));
		});
	}

	/** Another library's release sends no wake-up, and its waiters poll often too. */
	private static AcquireResult refusal(String[] parts, boolean woken, boolean queued) {
		long ttl = Long.parseLong(parts[1]);
		HoldId holder = HoldId.parse(parts[2]);
		long poll = (woken && holder != null) ? HEARTBEAT_MILLIS : ThreadLocalRandom.current().nextLong(10, 50);
		Duration retryIn = Duration.ofMillis((ttl < 0) ? poll : Math.min(poll, ttl + 1));
		return new AcquireResult.Refused((holder != null) ? holder.instanceName() : null, retryIn, queued,
				parts[2].hashCode());
	}

	/** A grant that is only told of would not have been confirmed by the replicas. */
	@Override
	public void ready(String key, HoldId token, Duration lease) {
		if (this.connections.current().needsNoReplica(this.layout.lock(key))) {
			this.scripts.run(Script.READY, this.layout.turnKeys(key).subList(1, 3), token.text(), millis(lease));
		}
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId token, Duration lease) {
		return this.scripts.run(Script.RENEW, List.of(this.layout.lock(key)), token.text(), millis(lease))
			.thenApply(YES::equals);
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId token, Duration keep) {
		return releaseAll(List.of(new Release(key, token, keep)), false).get(0);
	}

	@Override
	public List<CompletableFuture<Boolean>> releaseAll(List<Release> releases, boolean mayBlock) {
		boolean several = releases.size() > 1;
		List<CompletableFuture<Boolean>> answers = new ArrayList<>(releases.size());
		for (Release release : releases) {
			List<String> keys = this.layout.turnKeys(release.key());
			List<String> arguments = List.of(this.layout.channelPrefix(), release.id().text(), millis(release.keep()));
			CompletableFuture<String> reply = (several && this.sharding.isTried(release.key()))
					? this.releases.runAtFlush(keys, arguments)
					: this.scripts.withQueue(Script.RELEASE, keys, arguments, mayBlock && !several && this.alone);
			answers.add(reply.thenApply(YES::equals));
		}
		if (several) {
			this.releases.flush();
		}
		return answers;
	}

	@Override
	public CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		String lock = this.layout.lock(key);
		return (to.mode().isExclusive()
				? this.scripts.run(Script.SWAP, List.of(lock), from.text(), to.text(), millis(lease))
				: this.scripts.run(Script.SHARE, List.of(lock, this.layout.queue(key), this.layout.probe(key)),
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
	public CompletableFuture<Long> fence(String key, HoldId token, long least) {
		String counter = this.layout.counter(key);
		return Scripts
			.unlessMigrating(
					this.scripts.run(Script.FENCE, List.of(this.layout.lock(key), counter), token.text(),
							Long.toString(least)),
					() -> this.scripts.run(Script.COUNT, List.of(counter), Long.toString(least))
						.thenCompose(
								(number) -> renew(key, token, Duration.ZERO).thenApply((held) -> held ? number : "no")))
			.thenApply((reply) -> Script.FENCE.grants(reply) ? Long.parseLong(reply) : 0);
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		WakeChannel channel = new WakeChannel(this.layout, instanceId, listener);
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
		return this.scripts.withQueue(Script.INSPECT, this.layout.lockAndQueue(key), List.of(), false)
			.thenApply(RedisLockExecutor::snapshot);
	}

	private static Snapshot snapshot(String reply) {
		Snapshot found = new Snapshot(new ArrayList<>(), new ArrayList<>());
		reply.lines().map((line) -> line.split(" ", 2)).forEach((parts) -> {
			HoldId token = HoldId.parse(parts[1]);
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
	public CompletableFuture<Boolean> evict(String key, HoldId token) {
		this.connections.inUse();
		return this.scripts
			.withQueue(Script.EVICT, this.layout.turnKeys(key), List.of(this.layout.channelPrefix(), token.text(), "0"),
					false)
			.thenApply(YES::equals);
	}

	@Override
	public ReportStore reports() {
		return new RedisReportStore(this.connections, this.layout);
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		this.connections.inUse();
		return probe("").handle((done, failure) -> new Quorum((failure == null) ? 1 : 0, 1));
	}

	@Override
	public Map<String, Object> details() {
		if (this.acks != Limits.AUTO) {
			return Map.of("replicaMode", "fixed", "replicaAcks", this.acks);
		}
		List<Acks> masters = this.connections.current().countedAcks();
		Map<String, Object> details = new HashMap<>(Map.of("replicaMode", "auto"));
		masters.stream().mapToInt(Acks::required).min().ifPresent((fewest) -> details.put("replicaAcks", fewest));
		masters.stream()
			.flatMap((master) -> Stream.ofNullable(master.warning()))
			.findFirst()
			.ifPresent((warning) -> details.put("warning", warning));
		return details;
	}

	@Override
	public void close() {
		this.connections.close();
	}

	private static String millis(Duration time) {
		return Long.toString(time.toMillis());
	}

}
