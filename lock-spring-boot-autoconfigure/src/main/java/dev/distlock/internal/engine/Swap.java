package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.Waits;

/** Puts one token in the place of another, for a caller that blocks. */
final class Swap {

	private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(50);

	private static final long LONGEST_FOR_REPLICAS = TimeUnit.SECONDS.toNanos(15);

	private Swap() {
	}

	/**
	 * As {@link #ofHolder}, from a hand-over's marker. A token of an earlier try that
	 * failed may be in the marker's place, so the marker is put back first.
	 */
	static boolean resume(EngineContext services, HoldId marker, SentToken to) {
		boolean restored = false;
		for (SentToken earlier : services.cleaner().tokensInPlaceOf(marker)) {
			restored |= run(services, earlier.token(), new SentToken(to.key(), marker, to.lease(), true), Duration.ZERO,
					0);
		}
		boolean resumed = run(services, marker, to, to.lease(), 0);
		if (restored && !resumed) {
			throw new StoreException(StoreException.Kind.NOT_RUN, "An earlier try may have arrived late. Try again",
					null);
		}
		return resumed;
	}

	/**
	 * Repeats a command whose outcome is unknown, for one command timeout. Giving up
	 * costs a holder its lock, so it waits longer for a replica that is away.
	 * @param lease zero to keep the expiry
	 * @return false if neither token holds the key
	 * @throws StoreException which says whether any of the commands may have run
	 */
	static boolean ofHolder(EngineContext services, HoldId from, SentToken to, Duration lease) {
		return run(services, from, to, lease, Math.min(to.lease().toNanos() / 2, LONGEST_FOR_REPLICAS));
	}

	private static boolean run(EngineContext services, HoldId from, SentToken to, Duration lease, long forReplicas) {
		long start = services.now();
		long usual = services.settings().commandTimeout().toNanos();
		long limit = usual;
		StoreException doubt = null;
		do {
			try {
				return Waits.join(services.store().swap(to.key(), from, to.token(), lease));
			}
			catch (CompletionException ex) {
				StoreException failure = StoreException.from(ex);
				if (doubt == null && !failure.mayHaveRun()) {
					throw failure;
				}
				doubt = (doubt != null) ? doubt : failure;
				if (failure.kind() == StoreException.Kind.UNCONFIRMED) {
					limit = Math.max(usual, forReplicas);
				}
				else if (!failure.mayHaveRun()) {
					limit = usual;
				}
				pause();
			}
		}
		while (services.now() - start < limit);
		throw doubt;
	}

	/** Parking alone would return at once on a thread that has been interrupted. */
	private static void pause() {
		boolean interrupted = Thread.interrupted();
		LockSupport.parkNanos(PAUSE);
		if (interrupted) {
			Thread.currentThread().interrupt();
		}
	}

}
