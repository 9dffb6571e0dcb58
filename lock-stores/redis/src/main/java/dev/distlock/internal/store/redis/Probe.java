package dev.distlock.internal.store.redis;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

import dev.distlock.internal.store.StoreException;

/** Checks that Redis answers, and that it lets this user renew and release a lock. */
final class Probe {

	private static final System.Logger LOG = System.getLogger(Probe.class.getName());

	private final Scripts scripts;

	private final KeyLayout layout;

	private final AtomicBoolean passed = new AtomicBoolean();

	Probe(Scripts scripts, KeyLayout layout) {
		this.scripts = scripts;
		this.layout = layout;
	}

	boolean hasEverPassed() {
		return this.passed.get();
	}

	/** Asks the key's master. The future fails unless the check passes. */
	CompletableFuture<?> run(String key) {
		return this.scripts.run(Script.PROBE, List.of(this.layout.probe(key))).thenAccept((reply) -> {
			if (reply.startsWith("TIME ")) {
				throw new StoreException(StoreException.Kind.DENIED,
						"Redis does not let scripts call TIME (" + reply.substring(5)
								+ "). Locks need it: grant +time, or keep them on another Redis with @LockRedis",
						null);
			}
			if (!this.passed.getAndSet(true) && reply.matches("(allkeys|volatile)-.*")) {
				LOG.log(Level.WARNING, "Redis has maxmemory-policy " + reply + ", so it can evict a lock that is held. "
						+ "Set noeviction, or keep locks on another Redis with @LockRedis");
			}
		});
	}

}
