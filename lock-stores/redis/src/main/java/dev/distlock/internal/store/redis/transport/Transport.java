package dev.distlock.internal.store.redis.transport;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.redis.transport.Driver.Node;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Sends commands to one Redis, from its first use to {@link #close()}. Futures behave as
 * {@link dev.distlock.internal.store.LockExecutor} says.
 */
public final class Transport {

	private final Reopening<Driver> driver;

	private final Limits limits;

	private final Command.Eval countReplicas;

	/** With {@link Limits#AUTO}, there is one for each server in use. */
	private final Map<Node, ReplicaWatch> watches = new ConcurrentHashMap<>();

	/**
	 * Creates a transport, which connects at its first use.
	 * @param driver may block, and is asked again when the application's client changes
	 * @param countReplicas {@code replicas.lua}, with its key
	 */
	public Transport(Supplier<Driver> driver, Limits limits, Command.Eval countReplicas) {
		this.driver = new Reopening<>(driver, Driver::isCurrent, Driver::close);
		this.limits = limits;
		this.countReplicas = countReplicas;
	}

	/**
	 * Sends a command to the key's master.
	 * @param grants whether a reply counts only once the replicas have confirmed it. If
	 * "yes" would, the command waits for them to be counted, and WAIT is sent with it.
	 * Otherwise WAIT is sent only after such a reply.
	 * @param mayBlock whether the calling thread may be used to send
	 */
	public CompletableFuture<@Nullable String> send(String key, Command command, Predicate<String> grants,
			boolean mayBlock) {
		return new Exchange(this.limits, key, command, grants, this::replicasOf).start(this.driver.get(), mayBlock);
	}

	private Replicas replicasOf(Driver driver, Node node) {
		if (this.limits.acks() != Limits.AUTO) {
			return () -> Acks.exactly(this.limits.acks());
		}
		if (driver instanceof FactoryDriver) {
			return Replicas.NONE;
		}
		ReplicaWatch known = this.watches.get(node);
		return (known != null) ? known : watch(driver, node);
	}

	private ReplicaWatch watch(Driver driver, Node node) {
		ReplicaWatch watch = new ReplicaWatch(driver, node, this.countReplicas, this.limits);
		ReplicaWatch earlier = this.watches.putIfAbsent(node, watch);
		if (earlier != null) {
			return earlier;
		}
		watch.repeatWhile(() -> driver.equals(this.driver.ifOpen()) && driver.uses(node),
				() -> this.watches.remove(node));
		return watch;
	}

	/** Another server has taken over, which has replicas of its own. */
	public void masterMoved() {
		this.watches.values().forEach(ReplicaWatch::forget);
	}

	/** Whether a write to the key's master is known to count without replicas. */
	public boolean needsNoReplica(String key) {
		Driver open = this.driver.ifOpen();
		Acks acks = (open != null) ? replicasOf(open, open.nodeFor(key)).acks() : null;
		return acks != null && acks.required() == 0;
	}

	/** Says for an operator how many replicas locks wait for, and what is amiss. */
	public Map<String, Object> replicaDetails() {
		if (this.limits.acks() != Limits.AUTO) {
			return Map.of("replicaMode", "fixed", "replicaAcks", this.limits.acks());
		}
		Map<String, Object> details = new HashMap<>(Map.of("replicaMode", "auto"));
		for (Acks master : countedAcks()) {
			details.merge("replicaAcks", master.required(), (one, other) -> Math.min((int) one, (int) other));
			details.computeIfAbsent("warning", (absent) -> master.warning());
		}
		return details;
	}

	private List<Acks> countedAcks() {
		if (this.driver.ifOpen() instanceof FactoryDriver) {
			return List.of(Acks.impossible("this connection factory cannot send WAIT behind a write. "
					+ "Mark a Lettuce or Jedis factory for a standalone, Sentinel or Cluster Redis with @LockRedis"));
		}
		return this.watches.values()
			.stream()
			.filter((watch) -> !watch.isReplica())
			.flatMap((watch) -> Stream.ofNullable(watch.acks()))
			.toList();
	}

	/** Returns null if there is one master, or if none is known for the key. */
	public @Nullable Address masterOf(String key) {
		Driver open = this.driver.ifOpen();
		return (open != null) ? open.masterOf(key) : null;
	}

	/** Whether the key's master may be up, though a command has failed in that way. */
	public boolean mayBeUp(String key, Throwable failure) {
		Driver open = this.driver.ifOpen();
		boolean replied = !Failures.replyIn(failure).isEmpty();
		return StoreException.from(failure).kind() == StoreException.Kind.DENIED
				|| ((open != null) ? open.mayBeUp(key, replied) : replied);
	}

	/** Blocks until the subscription breaks or is ended. */
	public void listen(Driver.Subscription subscription) {
		Waits.join(this.driver.get()).nodeFor(subscription.channels().get(0)).listen(subscription);
	}

	public void close() {
		this.driver.close();
	}

}
