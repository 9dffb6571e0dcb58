package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.Timer;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Puts one hold id in the place of another, with no moment at which the key is free. A
 * hand-over, a resume and a writer that becomes a reader all do so.
 */
final class Swaps {

	private static final long LONGEST_FOR_REPLICAS = TimeUnit.SECONDS.toNanos(15);

	private static final long RESTORE_PAUSE = TimeUnit.SECONDS.toNanos(1);

	private final SafeStore store;

	private final Timer timer;

	private final RetryBudget budget;

	private final Retrier retrier;

	private final long commandTimeout;

	/** The id of each resume that failed within the last lease, and its marker. */
	private final Map<SentId, HoldId> restoring = new ConcurrentHashMap<>();

	Swaps(SafeStore store, Timer timer, RetryBudget budget, Retrier retrier, Duration commandTimeout) {
		this.store = store;
		this.timer = timer;
		this.budget = budget;
		this.retrier = retrier;
		this.commandTimeout = commandTimeout.toNanos();
	}

	/**
	 * Replaces a holder's id. Giving up costs the holder its lock, so it waits for a
	 * replica that is away.
	 * @param lease zero to keep the expiry
	 * @return false if neither id holds the key; a failure says whether any try may have
	 * run
	 */
	CompletableFuture<Boolean> replace(SentId from, HoldId to, Duration lease) {
		return swap(from.key(), from.id(), to, lease, Math.min(from.lease().toNanos() / 2, LONGEST_FOR_REPLICAS));
	}

	/**
	 * Replaces a hand-over's marker. It blocks.
	 * @return false if the marker does not hold the key
	 * @throws StoreException after which the marker is put back
	 */
	boolean resume(HoldId marker, SentId sent) {
		try {
			// The id of an earlier try that failed may be in the marker's place.
			boolean restored = false;
			for (SentId earlier : List.copyOf(this.restoring.keySet())) {
				if (marker.equals(this.restoring.get(earlier))) {
					restored |= Waits.result(swap(sent.key(), earlier.id(), marker, Duration.ZERO, 0));
				}
			}
			boolean resumed = Waits.result(swap(sent.key(), marker, sent.id(), sent.lease(), 0));
			if (restored && !resumed) {
				throw new StoreException(StoreException.Kind.NOT_RUN, "An earlier try may have arrived late. Try again",
						null);
			}
			return resumed;
		}
		catch (StoreException ex) {
			if (ex.mayHaveRun()) {
				restore(sent, marker);
			}
			throw ex;
		}
	}

	/**
	 * Gives a marker back the place that the id has taken. The id's command may still
	 * arrive, so this is repeated for a lease.
	 * @return the outcome of the first try
	 */
	CompletableFuture<Boolean> restore(SentId sent, HoldId marker) {
		this.restoring.put(sent, marker);
		this.timer.schedule(sent.lease().toNanos(), () -> this.restoring.remove(sent));
		return swapBack(sent, marker);
	}

	private CompletableFuture<Boolean> swapBack(SentId sent, HoldId marker) {
		return this.store.swap(sent.key(), sent.id(), marker, Duration.ZERO).whenComplete((held, failure) -> {
			if (this.restoring.containsKey(sent)) {
				this.budget.schedule((failure != null) ? RetryBudget.Purpose.RELEASE : RetryBudget.Purpose.PRECAUTION,
						RESTORE_PAUSE, () -> swapBack(sent, marker));
			}
		});
	}

	private CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease, long forReplicas) {
		Tries tries = new Tries(forReplicas);
		return this.retrier.run(() -> this.store.swap(key, from, to, lease), tries::goOn).exceptionally((last) -> {
			throw Objects.requireNonNullElse(tries.firstThatMayHaveRun, StoreException.from(last));
		});
	}

	/**
	 * A swap is repeated only while it is unknown which id holds the key. That goes on
	 * for one command timeout, or longer if only replicas are missing.
	 */
	private final class Tries {

		private final long start = Swaps.this.timer.now();

		private final long forReplicas;

		private volatile long limit = Swaps.this.commandTimeout;

		private volatile @Nullable StoreException firstThatMayHaveRun;

		Tries(long forReplicas) {
			this.forReplicas = Math.max(Swaps.this.commandTimeout, forReplicas);
		}

		boolean goOn(StoreException failure, long nextTry) {
			if (this.firstThatMayHaveRun == null && failure.mayHaveRun()) {
				this.firstThatMayHaveRun = failure;
			}
			if (failure.kind() == StoreException.Kind.UNCONFIRMED) {
				this.limit = this.forReplicas;
			}
			else if (!failure.mayHaveRun()) {
				this.limit = Swaps.this.commandTimeout;
			}
			return this.firstThatMayHaveRun != null && nextTry - this.start < this.limit;
		}

	}

}
