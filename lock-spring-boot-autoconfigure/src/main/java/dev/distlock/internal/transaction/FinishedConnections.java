package dev.distlock.internal.transaction;

import java.lang.System.Logger.Level;
import java.sql.SQLException;

import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.lease.ThreadBinding;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.LogText;

import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.util.Assert;

/**
 * Work in an after-commit callback still uses the finished transaction's connection. Its
 * writes commit only when Spring turns auto-commit back on, which is after the lock's
 * release. So a lock commits that connection: before the work, to end any snapshot, and
 * before its release.
 */
public final class FinishedConnections implements LeaseHook {

	private static final System.Logger LOG = System.getLogger(FinishedConnections.class.getName());

	private final TransactionHook transactions;

	private final ThreadScope scope;

	public FinishedConnections(TransactionHook transactions, ThreadScope scope) {
		this.transactions = transactions;
		this.scope = scope;
	}

	@Override
	public void admit(LockPlan plan) {
		for (RunningTransaction finished : this.transactions.finished()) {
			if (plan.options().readsInCallersTransaction()
					&& plan.keys().stream().anyMatch((key) -> this.scope.depthOf(key) == 0)) {
				Assert.state(!finished.isInSavepoint(), () -> "Lock " + LogText.of(plan.keys())
						+ " cannot be taken inside a NESTED transaction of an after-commit callback, whose writes would commit after the release. Take the lock outside it, or use REQUIRES_NEW");
				commit(finished);
			}
		}
	}

	@Override
	public void bound(ThreadBinding binding) {
		if (!this.transactions.finished().isEmpty() && binding.lease().options().readsInCallersTransaction()) {
			// The hold may end on another thread, or after the connection has gone back
			// to its pool. So the transactions are looked up again at that time.
			binding.lease()
				.holds()
				.forEach((hold) -> hold.atEnd(() -> this.transactions.finished().forEach(FinishedConnections::commit)));
		}
	}

	private static void commit(RunningTransaction finished) {
		if (finished.manager instanceof DataSourceTransactionManager && !finished.isInSavepoint()
				&& finished.execution instanceof DefaultTransactionStatus status
				&& status.getTransaction() instanceof JdbcTransactionObjectSupport jdbc) {
			try {
				jdbc.getConnectionHolder().getConnection().commit();
			}
			catch (SQLException ex) {
				// The release must go on. Spring also only logs such a late failure.
				LOG.log(Level.ERROR, "What an after-commit callback wrote under its lock could not be committed", ex);
			}
		}
	}

}
