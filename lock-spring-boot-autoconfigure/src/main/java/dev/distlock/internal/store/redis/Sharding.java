package dev.distlock.internal.store.redis;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.redis.transport.ClusterDriver;
import dev.distlock.internal.store.redis.transport.Failures;

/**
 * Knows which locks one script may touch. A proxy can look like one Redis, and run a
 * script on the server of its first key, where another lock would exclude nobody. So it
 * is tried out: keys that one script has taken must each be found by their own.
 */
final class Sharding {

	/** Two servers get them all by a chance of one in two billion. */
	private static final int TRIAL_KEYS = 32;

	private static final String TRIAL_MILLIS = "10000";

	private static final long TRY_AGAIN_AFTER = TimeUnit.MINUTES.toNanos(1);

	private final Connections connections;

	private final Scripts scripts;

	private final Prefixes prefixes;

	private final KeyLayout layout;

	private final AtomicLong triedAt = new AtomicLong(System.nanoTime() - TRY_AGAIN_AFTER);

	private volatile boolean oneServer;

	Sharding(Connections connections, Scripts scripts, Prefixes prefixes, KeyLayout layout) {
		this.connections = connections;
		this.scripts = scripts;
		this.prefixes = prefixes;
		this.layout = layout;
	}

	boolean areTogether(String key, String other) {
		if (!isTried(key) || !isTried(other)) {
			return false;
		}
		return isCluster() ? ClusterDriver.slot(this.layout.lock(key)) == ClusterDriver.slot(this.layout.lock(other))
				: isOneServer();
	}

	/** A proxy may send another prefix elsewhere. */
	boolean isTried(String key) {
		return !this.prefixes.isAdapted(key);
	}

	/** False until a trial has shown it, for which no caller waits. */
	boolean isOneServer() {
		long last = this.triedAt.get();
		long now = System.nanoTime();
		if (now - last >= TRY_AGAIN_AFTER && this.triedAt.compareAndSet(last, now) && !isCluster()) {
			trial().whenComplete((found, failure) -> {
				if (failure == null || !Failures.replyIn(failure).isEmpty()) {
					this.oneServer = failure == null && found;
				}
			});
		}
		return this.oneServer;
	}

	private boolean isCluster() {
		return this.connections.current().masterOf(this.prefixes.main()) != null;
	}

	private CompletableFuture<Boolean> trial() {
		String token = "trial:0:0:x";
		List<String> locks = Stream.generate(this.layout::trial).limit(TRIAL_KEYS).toList();
		List<String> arguments = new ArrayList<>(List.of(TRIAL_MILLIS));
		arguments.addAll(Collections.nCopies(TRIAL_KEYS, token));
		return this.scripts.send(Script.TAKE, Script.TAKE.lua(), locks, arguments, false)
			.thenCompose((taken) -> locks.stream()
				.map((lock) -> this.scripts
					.send(Script.RELEASE, Script.RELEASE.unqueued(), List.of(lock), List.of("", token, "0"), false)
					.thenApply("yes"::equals))
				.reduce(CompletableFuture.completedFuture(true),
						(some, next) -> some.thenCombine(next, Boolean::logicalAnd)));
	}

}
