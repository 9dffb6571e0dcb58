package dev.distlock.internal.transaction.guard;

import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;

import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.transaction.ManagerListening;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Connects the guard to leases and transactions. It creates the guard when a lock first
 * asks for it, so that an application without one needs no database.
 */
public final class GuardHook extends ManagerListening implements LeaseHook {

	private final ThreadScope scope;

	private final Supplier<GuardSettings> settings;

	/** Written under this object's monitor, as is {@code started}. */
	private volatile @Nullable CommitGuard guard;

	private boolean started;

	public GuardHook(ThreadScope scope, Supplier<GuardSettings> settings) {
		this.scope = scope;
		this.settings = settings;
	}

	/**
	 * Starts the pruning, now or with the first guarded lock.
	 * @param needed whether some lock is known to be guarded, so that the database is
	 * examined now
	 */
	public void start(boolean needed) {
		if (needed) {
			guard().verify();
		}
		setStarted(true);
	}

	/** Stops only the pruning. Commits are still checked. */
	public void stop() {
		setStarted(false);
	}

	private synchronized void setStarted(boolean started) {
		this.started = started;
		ifInUse((guard) -> {
			if (started) {
				guard.pruner.start();
			}
			else {
				guard.pruner.stop();
			}
		});
	}

	private CommitGuard guard() {
		CommitGuard existing = this.guard;
		// The settings come from other beans, which must not be created under a monitor.
		return (existing != null) ? existing : create(this.settings.get());
	}

	private synchronized CommitGuard create(GuardSettings settings) {
		CommitGuard created = this.guard;
		if (created == null) {
			created = new CommitGuard(settings, this.scope);
			this.guard = created;
			if (this.started) {
				created.pruner.start();
			}
		}
		return created;
	}

	private void ifInUse(Consumer<CommitGuard> step) {
		CommitGuard existing = this.guard;
		if (existing != null) {
			step.accept(existing);
		}
	}

	@Override
	public void admit(LockPlan plan) {
		if (plan.options().guardCommit()) {
			guard().admit(plan);
		}
	}

	@Override
	public boolean guard(DefaultLease lease, Duration timeLeft) {
		return guard().claim(lease, timeLeft);
	}

	@Override
	protected TransactionExecutionListener listenerFor(Object manager) {
		return new TransactionExecutionListener() {

			@Override
			public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
				if (failure == null && transaction.isNewTransaction()) {
					ifInUse((guard) -> guard.begun(manager, transaction));
				}
			}

			@Override
			public void beforeCommit(TransactionExecution transaction) {
				ifInUse((guard) -> guard.check(transaction));
			}

			@Override
			public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
				ifInUse((guard) -> guard.ended(transaction));
			}

			@Override
			public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
				ifInUse((guard) -> guard.ended(transaction));
			}

		};
	}

}
