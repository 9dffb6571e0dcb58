package dev.distlock.internal.store.redis;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import dev.distlock.internal.store.redis.transport.ClusterDriver;
import dev.distlock.internal.store.redis.transport.Failures;

/**
 * Knows which locks one script may touch. A proxy can look like one Redis, and yet run a
 * script on the server of its first key, where the other locks would exclude nobody. So a
 * trial takes many keys in one script, and must then find each with a command of its own.
 */
final class Sharding {

	/** The chance that they all fall to one of two servers is one in two billion. */
	private static final int TRIAL_KEYS = 32;

	private static final String TRIAL_MILLIS = "10000";

	private static final long TRY_AGAIN_AFTER = TimeUnit.MINUTES.toNanos(1);

	private final Connections connections;

	private final Scripts scripts;

	private final KeyLayout layout;

	private final AtomicLong triedAt = new AtomicLong(System.nanoTime() - TRY_AGAIN_AFTER);

	private volatile boolean oneServer;

	Sharding(Connections connections, Scripts scripts, KeyLayout layout) {
		this.connections = connections;
		this.scripts = scripts;
		this.layout = layout;
	}

	/** Whether one script may take both keys. */
	boolean areTogether(String key, String other) {
		if (!this.layout.hasMainPrefix(key) || !this.layout.hasMainPrefix(other)) {
			return false;
		}
		return isCluster() ? ClusterDriver.slot(this.layout.lock(key)) == ClusterDriver.slot(this.layout.lock(other))
				: isOneServer();
	}

	/**
	 * Whether the key may share a script with any other such key. The trial covers only
	 * the main prefix, and a proxy may send another one elsewhere.
	 */
	boolean mayBatch(String key) {
		return this.layout.hasMainPrefix(key) && isOneServer();
	}

	/** Returns the result of the last trial, and starts the next one if it is due. */
	private boolean isOneServer() {
		long last = this.triedAt.get();
		long now = System.nanoTime();
		if (now - last >= TRY_AGAIN_AFTER && this.triedAt.compareAndSet(last, now) && !isCluster()) {
			trial().whenComplete((found, failure) -> {
				// Silence says nothing about the server, so the last result stands.
				if (failure == null || !Failures.replyIn(failure).isEmpty()) {
					this.oneServer = failure == null && found;
				}
			});
		}
		return this.oneServer;
	}

	private boolean isCluster() {
		return this.connections.current().masterOf("") != null;
	}

	private CompletableFuture<Boolean> trial() {
		String id = "trial:0:0:x";
		List<String> locks = Stream.generate(this.layout::trial).limit(TRIAL_KEYS).toList();
		List<String> arguments = new ArrayList<>(List.of(TRIAL_MILLIS));
		arguments.addAll(Collections.nCopies(TRIAL_KEYS, id));
		return this.scripts.send(Script.TAKE, Script.TAKE.lua(), locks, arguments, false)
			.thenCompose((taken) -> locks.stream()
				.map((lock) -> this.scripts
					.send(Script.RELEASE, Script.RELEASE.unqueued(), List.of(lock), List.of("", id, "0"), false)
					.thenApply("yes"::equals))
				.reduce(CompletableFuture.completedFuture(true),
						(some, next) -> some.thenCombine(next, Boolean::logicalAnd)));
	}

}
