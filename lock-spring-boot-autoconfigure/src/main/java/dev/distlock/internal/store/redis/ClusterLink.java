package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConfiguration;

/**
 * Sends each command to its slot's master, which it learns from redirections. The
 * clients' own routing would part a WAIT from its write, and repeat a release unseen.
 */
final class ClusterLink implements Link {

	private static final Pattern REDIRECTION = Pattern.compile("\\b(MOVED|ASK) \\d+ (\\S+)");

	private static final int MAX_HOPS = 5;

	private final Nodes nodes;

	private final Map<Target, Link> links = new ConcurrentHashMap<>();

	/** By slot; null where the master is not known. */
	private final AtomicReferenceArray<@Nullable String> masters = new AtomicReferenceArray<>(
			ClusterSlotHashUtil.SLOT_COUNT);

	/** Every node heard of. The first is asked about unknown slots. Its own lock. */
	private final Set<String> guides = new LinkedHashSet<>();

	ClusterLink(RedisClusterConfiguration cluster, Nodes nodes) {
		cluster.getClusterNodes().forEach((seed) -> this.guides.add(seed.getHost() + ":" + seed.getPort()));
		this.nodes = nodes;
	}

	@Override
	public CompletableFuture<Boolean> setIfAbsent(String key, String value, Duration expiry) {
		return send(key, (link) -> link.setIfAbsent(key, value, expiry));
	}

	@Override
	public CompletableFuture<String> run(Script script, List<String> keys, String... arguments) {
		return send(keys.get(0), (link) -> link.run(script, keys, arguments));
	}

	private <T> CompletableFuture<T> send(String key, Function<Link, CompletableFuture<T>> command) {
		int slot = KeyLayout.slot(key);
		return send(slot, masterOf(slot), command, 1);
	}

	private <T> CompletableFuture<T> send(int slot, Target target, Function<Link, CompletableFuture<T>> command,
			int hop) {
		Link link = this.links.computeIfAbsent(target,
				(absent) -> this.nodes.open(target.address(), target.asking(), this::heardOf));
		return command.apply(link).exceptionallyCompose((failure) -> {
			Target next = nextAfter(StoreException.from(failure), slot, target);
			return (next != null && hop < MAX_HOPS) ? send(slot, next, command, hop + 1)
					: CompletableFuture.failedFuture(failure);
		});
	}

	/** Learns from a failure, and says where to try a command that did not run. */
	private @Nullable Target nextAfter(StoreException failure, int slot, Target tried) {
		Matcher redirection = REDIRECTION.matcher(String.valueOf(failure.getMessage()));
		if (redirection.find()) {
			Target target = new Target(redirection.group(2), redirection.group(1).equals("ASK"));
			if (!target.asking()) {
				this.masters.set(slot, target.address());
				heardOf(target.address());
			}
			return target;
		}
		if (Failures.isUnreachable(failure) || String.valueOf(failure.getMessage()).contains("CLUSTERDOWN")) {
			forget(tried.address());
			boolean refusedAtOnce = failure.kind() == StoreException.Kind.NOT_RUN
					&& !(failure.getCause() instanceof TimeoutException);
			return refusedAtOnce ? masterOf(slot) : null;
		}
		return null;
	}

	private Target masterOf(int slot) {
		String master = this.masters.get(slot);
		if (master != null) {
			return new Target(master, false);
		}
		synchronized (this.guides) {
			return new Target(this.guides.iterator().next(), false);
		}
	}

	private void heardOf(String address) {
		synchronized (this.guides) {
			this.guides.add(address);
		}
	}

	private void forget(String address) {
		for (int slot = 0; slot < this.masters.length(); slot++) {
			if (address.equals(this.masters.get(slot))) {
				this.masters.set(slot, null);
			}
		}
		synchronized (this.guides) {
			this.guides.remove(address);
			this.guides.add(address);
		}
	}

	@Override
	public void close() {
		this.links.values().forEach(Link::close);
		this.nodes.close();
	}

	/** A client's way to single nodes. */
	interface Nodes {

		/**
		 * Opens a link without blocking.
		 * @param asking whether to put ASKING before every command
		 * @param heardOf is told of the nodes that the client knows
		 */
		Link open(String address, boolean asking, Consumer<String> heardOf);

		default void close() {
		}

	}

	private record Target(String address, boolean asking) {
	}

}
