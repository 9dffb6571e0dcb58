package dev.distlock.internal.transaction.reactive;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;

import dev.distlock.internal.lease.DefaultLease;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;

/**
 * The keys that one subscription's transactions keep. The steps of a transaction can run
 * side by side, and those that want the same key take turns here: in the store they would
 * wait for their own transaction.
 */
final class KeptKeys {

	final TransactionContext context;

	/**
	 * The keepers of the suspended transactions and of the running one, outermost first.
	 */
	private final List<Keeper> keepers = new CopyOnWriteArrayList<>();

	/** For each kept key, the lease that took it last, and its keeper. */
	private final Map<String, Kept> kept = new ConcurrentHashMap<>();

	/** For each key, a future that completes when all its queued calls have ended. */
	private final Map<String, CompletableFuture<?>> calls = new ConcurrentHashMap<>();

	private KeptKeys(TransactionContext context) {
		this.context = context;
	}

	static KeptKeys of(TransactionContext context) {
		synchronized (context) {
			return (KeptKeys) context.getResources().computeIfAbsent(KeptKeys.class, (absent) -> new KeptKeys(context));
		}
	}

	/** Returns the running transaction's keeper, or null if none is running. */
	synchronized @Nullable Keeper runningKeeper(Executor executor) {
		Set<TransactionSynchronization> synchronizations = this.context.getSynchronizations();
		if (synchronizations == null || !this.context.isActualTransactionActive()) {
			return null;
		}
		for (Keeper keeper : this.keepers) {
			if (synchronizations.contains(keeper)) {
				return keeper;
			}
		}
		Keeper keeper = new Keeper(executor, this::resumed);
		synchronizations.add(keeper);
		this.keepers.add(keeper);
		keeper.completed.thenRun(() -> this.keepers.remove(keeper));
		return keeper;
	}

	/**
	 * While Spring resumes a transaction, the context briefly lacks its keeper, so the
	 * transaction looks new and may get a second keeper. This ends that second keeper.
	 */
	private void resumed(Keeper outer) {
		this.keepers.stream()
			.dropWhile((keeper) -> keeper != outer)
			.skip(1)
			.forEach((inner) -> inner.letGo(TransactionSynchronization.STATUS_UNKNOWN));
	}

	/** Whether the key is kept, or a call that may leave it kept has not ended. */
	boolean knows(String key) {
		return this.calls.containsKey(key) || this.kept.containsKey(key);
	}

	/**
	 * Queues a call for the key.
	 * @return a future for the end of all earlier calls, or null if there are none
	 */
	synchronized @Nullable CompletableFuture<?> enqueue(String key, CompletableFuture<?> callEnded) {
		CompletableFuture<?> before = this.calls.get(key);
		CompletableFuture<?> all = CompletableFuture.allOf(Objects.requireNonNullElse(before, callEnded), callEnded);
		this.calls.put(key, all);
		all.thenRun(() -> this.calls.remove(key, all));
		return before;
	}

	@Nullable Kept find(String key) {
		return this.kept.get(key);
	}

	void add(String key, DefaultLease lease, Keeper keeper) {
		Kept earlier = this.kept.get(key);
		// An outer transaction goes on keeping the key after an inner one has completed.
		if (earlier == null || earlier.keeper() == keeper) {
			Kept use = new Kept(lease, keeper);
			this.kept.put(key, use);
			keeper.completed.thenRun(() -> this.kept.remove(key, use));
		}
	}

	record Kept(DefaultLease lease, Keeper keeper) {
	}

}
