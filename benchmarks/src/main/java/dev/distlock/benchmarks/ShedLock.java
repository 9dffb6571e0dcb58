package dev.distlock.benchmarks;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

import dev.distlock.benchmarks.Contender.Role;
import dev.distlock.support.Rig;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;

/** ShedLock as a contender, on any of its providers. */
final class ShedLock {

	/** ShedLock cannot wait, so a refused caller asks again after this. */
	private static final Duration POLL = Duration.ofMillis(10);

	private ShedLock() {
	}

	static Contender on(Function<Rig, LockProvider> newProvider) {
		return new Contender("ShedLock, " + POLL.toMillis() + " ms poll", Role.PEER, (rig, port) -> {
			LockProvider provider = newProvider.apply(rig);
			return (key, work) -> {
				SimpleLock lock = poll(provider, key);
				work.run();
				lock.unlock();
			};
		});
	}

	private static SimpleLock poll(LockProvider provider, String key) {
		while (true) {
			Optional<SimpleLock> lock = provider
				.lock(new LockConfiguration(Instant.now(), key, Contender.LEASE, Duration.ZERO));
			if (lock.isPresent()) {
				return lock.get();
			}
			LockSupport.parkNanos(POLL.toNanos());
		}
	}

}
