package dev.distlock.internal.transaction.reactive;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.HeldLocks;
import dev.distlock.internal.lease.SelfDeadlockException;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.transaction.snapshot.MongoSnapshots;
import dev.distlock.internal.transaction.snapshot.R2dbcSnapshots;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.util.ClassUtils;

/**
 * One subscription to a locked publisher. It can take what the publishers around it hold,
 * and what its caller's transaction keeps.
 */
public final class ReactiveCall implements HeldLocks {

	private static final boolean R2DBC = ClassUtils.isPresent("org.springframework.r2dbc.connection.ConnectionHolder",
			ReactiveCall.class.getClassLoader());

	private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

	/** By key, the end of the same transaction's earlier calls. */
	private final Map<String, CompletableFuture<?>> predecessors = new HashMap<>();

	private final LockPlan plan;

	private final HeldLocks enclosing;

	private final Executor executor;

	/** Null if the caller has never begun a transaction. */
	private final @Nullable KeptKeys keys;

	/** Null if the caller has no running transaction. */
	private final @Nullable Keeper callersKeeper;

	/** The keys that no publisher around this one holds. */
	private final List<String> ownKeys;

	private volatile boolean granted;

	public ReactiveCall(LockPlan plan, HeldLocks enclosing, ContextView context, Executor executor) {
		this.plan = plan;
		this.enclosing = enclosing;
		this.executor = executor;
		this.keys = context.<TransactionContext>getOrEmpty(TransactionContext.class).map(KeptKeys::of).orElse(null);
		this.callersKeeper = (this.keys != null) ? this.keys.runningKeeper(executor) : null;
		this.ownKeys = plan.keys().stream().filter((key) -> enclosing.find(key) == null).toList();
		if (this.keys != null) {
			enqueue(this.keys);
		}
	}

	/** Queues for all keys in one step, or two calls could each wait for the other. */
	private void enqueue(KeptKeys keys) {
		synchronized (keys) {
			for (String key : this.ownKeys) {
				CompletableFuture<?> before = (isKeptByCaller() || keys.knows(key)) ? keys.enqueue(key, this.ended)
						: null;
				if (before != null) {
					this.predecessors.put(key, before);
				}
			}
		}
	}

	private boolean isKeptByCaller() {
		LockOptions lock = this.plan.options();
		return this.callersKeeper != null && lock.holdUntilCommit() && lock.policy().mode().isExclusive()
				&& lock.ownTransaction() == null;
	}

	@Override
	public Map<String, CompletableFuture<?>> predecessors() {
		return this.predecessors;
	}

	@Override
	public @Nullable Hold find(String key) {
		Hold held = this.enclosing.find(key);
		KeptKeys.Kept kept = (held == null && this.keys != null) ? this.keys.find(key) : null;
		if (kept == null) {
			return held;
		}
		LockOptions lock = this.plan.options();
		if (lock.freshReads() && !kept.keeper().isCompleting()
				&& (kept.keeper().isSuspended() || lock.ownTransaction() != null)) {
			throw SelfDeadlockException.ofSuspendedTransaction(key);
		}
		return kept.lease().holdToTakeAgain(key);
	}

	/**
	 * Has the caller's transaction keep the lease.
	 * @throws IllegalStateException if that transaction would read old data. This is
	 * checked only now, because another of its steps may have read during the wait.
	 */
	public void accept(DefaultLease lease) {
		this.granted = true;
		if (this.keys == null || this.callersKeeper == null || this.ownKeys.isEmpty()) {
			return;
		}
		if (!lease.onlyReenters() && !this.callersKeeper.isCompleting()
				&& lease.options().readsInCallersTransaction()) {
			MongoSnapshots.check(this.keys.context.getResources().values(), lease.keys());
			if (R2DBC) {
				R2dbcSnapshots.check(this.keys.context, lease.keys());
			}
		}
		if (isKeptByCaller()) {
			this.callersKeeper.keep(lease, this.ended);
			this.callersKeeper.completed.thenAccept((status) -> {
				if (status == TransactionSynchronization.STATUS_ROLLED_BACK) {
					lease.state().markFailed();
				}
			});
			for (String key : this.ownKeys) {
				this.keys.add(key, lease, this.callersKeeper);
			}
		}
	}

	/**
	 * Returns the context for the work, in which each transaction that the work begins
	 * keeps the lease too. A cancellation does not stop a commit that is under way, so it
	 * must not release the lock before that commit ends.
	 */
	public Context contextOfWork(Context context, DefaultLease lease) {
		return new ObservedContext(context, (transaction) -> {
			Keeper running = KeptKeys.of(transaction).runningKeeper(this.executor);
			if (running != null && running != this.callersKeeper) {
				running.keep(lease, this.ended);
			}
		});
	}

	/** Lets the next call for the same keys go on, once this one's lease is closed. */
	public void end() {
		this.ended.complete(true);
	}

	/** As {@link #end()}, unless there is a lease that has yet to be closed. */
	public void endUnlessGranted() {
		if (!this.granted) {
			end();
		}
	}

}
