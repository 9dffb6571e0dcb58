package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.Release;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.redis.transport.Failures;
import dev.distlock.internal.store.redis.transport.Limits;
import dev.distlock.internal.store.redis.transport.Transport;
import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.connection.RedisConnectionFactory;

import static dev.distlock.internal.store.redis.Scripts.millis;

/**
 * The protocol on one Redis. Uncontended, a lock is {@code SET NX PX} and the release
 * script.
 */
public final class RedisLockExecutor implements LockExecutor {

	private static final Capabilities CAPABILITIES = Capabilities.all("Redis");

	private static final String YES = "yes";

	private final KeyLayout layout;

	private final Connections connections;

	private final Scripts scripts;

	private final Probe probe;

	private final Sharding sharding;

	private final AcquireProtocol acquisitions;

	private final Batch releases;

	public RedisLockExecutor(RedisConnectionFactory factory, Prefixes prefixes, Limits limits) {
		this(factory, false, prefixes, limits);
	}

	private RedisLockExecutor(RedisConnectionFactory factory, boolean ownsFactory, Prefixes prefixes, Limits limits) {
		this.layout = new KeyLayout(prefixes);
		this.connections = new Connections(factory, ownsFactory, limits, this.layout);
		this.scripts = new Scripts(this.connections);
		this.probe = new Probe(this.scripts, this.layout);
		this.sharding = new Sharding(this.connections, this.scripts, this.layout);
		this.acquisitions = new AcquireProtocol(this.connections, this.scripts, this.layout, this.sharding);
		this.releases = new Batch(this.scripts, this.sharding, Script.RELEASE);
	}

	/**
	 * Returns a Redlock node, which has a connection factory of its own.
	 * @param like the application's factory, whose client and TLS trust are copied
	 */
	public static RedisLockExecutor on(RedisUrl node, Prefixes prefixes, Limits limits,
			@Nullable RedisConnectionFactory like) {
		return new RedisLockExecutor(Connections.factoryFor(node, limits, like), true, prefixes, limits);
	}

	@Override
	public Capabilities capabilities() {
		return CAPABILITIES;
	}

	@Override
	public CompletableFuture<AcquireResult> acquire(String key, HoldId id, Duration lease, AcquireOptions options) {
		this.connections.inUse();
		if (this.probe.hasEverPassed()) {
			return this.acquisitions.acquire(key, id, lease, options, options.mayBlock());
		}
		// No lock is taken where it could not be released.
		return this.probe.run(key).exceptionally((failure) -> {
			throw Failures.beforeAWrite(failure);
		}).thenCompose((passed) -> this.acquisitions.acquire(key, id, lease, options, false));
	}

	@Override
	public boolean takesTogether(String key, String other) {
		return this.sharding.areTogether(key, other);
	}

	/**
	 * Says nothing if the master has replicas: none confirms a grant sent as a message.
	 */
	@Override
	public void ready(String key, HoldId id, Duration lease) {
		if (this.connections.current().needsNoReplica(this.layout.lock(key))) {
			this.scripts.run(Script.READY, this.layout.turnKeys(key).subList(1, 3), id.text(), millis(lease));
		}
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId id, Duration lease) {
		return this.scripts.run(Script.RENEW, List.of(this.layout.lock(key)), id.text(), millis(lease))
			.thenApply(YES::equals);
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId id, Duration keep) {
		return release(new Release(key, id, keep), false);
	}

	@Override
	public List<CompletableFuture<Boolean>> releaseAll(List<Release> releases, boolean mayBlock) {
		if (releases.size() == 1) {
			return List.of(release(releases.get(0), mayBlock));
		}
		List<Batch.Run> runs = releases.stream().map(this::runOf).toList();
		return this.releases.runAll(runs).stream().map((reply) -> reply.thenApply(YES::equals)).toList();
	}

	private CompletableFuture<Boolean> release(Release release, boolean mayBlock) {
		Batch.Run run = runOf(release);
		return this.scripts.withQueue(Script.RELEASE, run.keys(), run.arguments(), mayBlock).thenApply(YES::equals);
	}

	private Batch.Run runOf(Release release) {
		return new Batch.Run(release.key(), this.layout.turnKeys(release.key()),
				List.of(this.layout.channelPrefix(), release.id().text(), millis(release.keep())));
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

	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		Transport transport = this.connections.current();
		return this.probe.run(key)
			.handle((passed, failure) -> failure == null || transport.mayBeUp(this.layout.lock(key), failure));
	}

	@Override
	public CompletableFuture<Long> fence(String key, HoldId id, long least) {
		List<String> keys = List.of(this.layout.lock(key), this.layout.counter(key));
		return Scripts
			.unlessMigrating(this.scripts.run(Script.FENCE, keys, id.text(), Long.toString(least)),
					() -> fenceInTwoSteps(key, id, least))
			.thenApply((reply) -> Script.FENCE.grants(reply) ? Long.parseLong(reply) : 0);
	}

	/**
	 * Each step names one key. The token counts only if the hold has outlasted its issue.
	 */
	private CompletableFuture<String> fenceInTwoSteps(String key, HoldId id, long least) {
		return this.scripts.run(Script.COUNT, List.of(this.layout.counter(key)), Long.toString(least))
			.thenCompose((token) -> renew(key, id, Duration.ZERO).thenApply((held) -> held ? token : "no"));
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		WakeChannel channel = new WakeChannel(this.layout, instanceId, listener);
		channel.start(this.connections.start(() -> {
			channel.subscribeAgain();
			listener.moved();
		}));
		this.acquisitions.relyOn(channel);
		this.probe.run("");
		return () -> {
			channel.close();
			this.connections.stop();
		};
	}

	@Override
	public Runnable connect() {
		this.connections.inUse();
		this.probe.run("");
		return this.connections::stop;
	}

	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		this.connections.inUse();
		return this.scripts.withQueue(Script.INSPECT, this.layout.lockAndQueue(key), List.of(), false)
			.thenApply(RedisLockExecutor::snapshot);
	}

	/** Parses the reply of {@code inspect.lua}. */
	private static Snapshot snapshot(String reply) {
		Snapshot found = new Snapshot(new ArrayList<>(), new ArrayList<>());
		reply.lines().map((line) -> line.split(" ", 2)).forEach((parts) -> {
			HoldId id = HoldId.parse(parts[1]);
			if (parts[0].equals("queued")) {
				found.queue().add(Objects.requireNonNull(id));
			}
			else {
				long millis = Long.parseLong(parts[0]);
				found.holders().add(new Snapshot.Entry(id, (millis < 0) ? null : Duration.ofMillis(millis)));
			}
		});
		return found;
	}

	@Override
	public CompletableFuture<Boolean> evict(String key, HoldId id) {
		this.connections.inUse();
		return this.scripts
			.withQueue(Script.EVICT, this.layout.turnKeys(key), List.of(this.layout.channelPrefix(), id.text(), "0"),
					false)
			.thenApply(YES::equals);
	}

	@Override
	public ReportStore reports() {
		return new RedisReportStore(this.scripts, this.layout);
	}

	@Override
	public JobStore jobs() {
		return new RedisJobStore(this.scripts, this.layout);
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		this.connections.inUse();
		return this.probe.run("").handle((done, failure) -> new Quorum((failure == null) ? 1 : 0, 1));
	}

	@Override
	public Map<String, Object> details() {
		return this.connections.current().replicaDetails();
	}

	@Override
	public void close() {
		this.connections.close();
	}

}
