package dev.distlock.internal.transaction.guard;

import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.sql.Database;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.support.LogOnce;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionStatus;
import org.springframework.util.Assert;

/** Claims the keys of a guarded lease, and checks the claims of a transaction. */
final class CommitGuard {

	private final Map<Hold, ClaimedHold> claimed = new ConcurrentHashMap<>();

	/**
	 * The claims that each running transaction began under. No claim can be added while
	 * the transaction runs, and a claim that ends early must still stop the commit.
	 */
	private final Map<TransactionExecution, List<ClaimedHold>> running = new ConcurrentHashMap<>();

	private final LogOnce log = new LogOnce();

	private final GuardedDatabase database;

	private final GuardSettings settings;

	private final ThreadScope scope;

	final Pruner pruner;

	CommitGuard(GuardSettings settings, ThreadScope scope) {
		this.database = new GuardedDatabase(settings);
		this.settings = settings;
		this.scope = scope;
		this.pruner = new Pruner(this.database, settings);
		settings.orm().guardInUse();
	}

	/** Finds a wrong database or a missing table before the first lock does. */
	void verify() {
		try {
			this.database.withAutoCommit(Sql::dialect);
		}
		catch (SQLException ex) {
			throw new IllegalStateException("guard-commit cannot reach its database: " + ex.getMessage(), ex);
		}
	}

	/** Refuses a lock that would need a new claim inside a running transaction. */
	void admit(LockPlan plan) {
		List<String> unclaimed = plan.keys()
			.stream()
			.filter((key) -> plan.optionsOf(key).guardCommit() && !isClaimed(this.scope.find(key)))
			.toList();
		try {
			Assert.state(unclaimed.isEmpty() || !this.database.isInTransaction(), () -> "Lock " + LogText.of(unclaimed)
					+ " cannot be guarded inside a running transaction, which may have read before the lock. Take the lock before the outermost transaction begins, even if this method has REQUIRES_NEW or NOT_SUPPORTED. Make a @TransactionalEventListener @Async");
		}
		catch (SQLException ex) {
			throw unavailable(unclaimed, ex);
		}
	}

	private boolean isClaimed(@Nullable Hold hold) {
		return hold != null && this.claimed.containsKey(hold);
	}

	/**
	 * Returns false if every key has its claim already. Claiming a key again would
	 * overwrite a rival's claim, which the check must see.
	 */
	boolean claim(DefaultLease lease, Duration timeLeft) {
		List<Hold> holds = lease.holdsToGuard().stream().filter((hold) -> !isClaimed(hold)).toList();
		if (holds.isEmpty()) {
			return false;
		}
		long start = System.nanoTime();
		try {
			return this.database.withAutoCommit((sql) -> {
				for (Hold hold : holds) {
					claim(hold, lease, sql, () -> timeLeft.minusNanos(System.nanoTime() - start));
				}
				lease.ensureHeld();
				return true;
			});
		}
		catch (SQLException ex) {
			throw unavailable(lease.keys(), ex);
		}
	}

	private void claim(Hold hold, DefaultLease lease, Sql sql, Supplier<Duration> timeLeft) throws SQLException {
		Claim claim = new Claim(this.settings.prefix() + hold.key(), UUID.randomUUID().toString(), hold.id().text());
		// A holder that knows that it is stale must not displace its successor.
		lease.ensureHeld();
		while (!claim.tryWrite(sql, this.settings.application())) {
			lease.ensureHeld();
			Duration left = timeLeft.get();
			if (left.isNegative()) {
				throw new LockBusyException(
						"Lock " + LogText.of(hold.key()) + " is held by a commit that has not ended",
						List.of(hold.key()), null, lease.options().waitTime().minus(left));
			}
			if (Thread.currentThread().isInterrupted()) {
				throw new LockInterruptedException("Interrupted while waiting for lock " + LogText.of(hold.key()),
						lease.keys(), null);
			}
		}
		ClaimedHold entry = new ClaimedHold(hold, claim, sql.database(), lease.options().label(), new AtomicBoolean());
		this.claimed.put(hold, entry);
		hold.atEnd(() -> end(entry));
	}

	private void end(ClaimedHold entry) {
		this.claimed.remove(entry.hold());
		this.pruner.delete(entry.claim());
		if (!entry.used().get()) {
			this.log.once("Lock " + LogText.of(entry.label())
					+ " is guarded, but ended with no read-write transaction on the guarded DataSource. Writes outside a transaction are not checked. Add @Transactional, with a transaction manager that is a bean");
		}
	}

	void begun(Object manager, TransactionExecution transaction) {
		List<ClaimedHold> claims = this.scope.bindings()
			.stream()
			.flatMap((binding) -> binding.lease().holds().stream())
			.map(this.claimed::get)
			.filter(Objects::nonNull)
			.distinct()
			.sorted(Comparator.comparing((entry) -> entry.hold().key()))
			.toList();
		if (claims.isEmpty() || transaction.isReadOnly()) {
			return;
		}
		if (this.database.isManagedBy(manager)) {
			claims.forEach((entry) -> entry.used().set(true));
			this.running.put(transaction, claims);
		}
		else {
			this.log.once("Lock " + LogText.of(claims.get(0).label()) + " does not guard the transactions of a "
					+ manager.getClass().getSimpleName()
					+ " that is not on the guarded DataSource. To guard another one, mark it @GuardedDataSource");
		}
	}

	void check(TransactionExecution transaction) {
		List<ClaimedHold> claims = this.running.get(transaction);
		if (claims == null) {
			return;
		}
		// The rows are locked last, so that a successor waits for nothing but the commit.
		if (transaction instanceof TransactionStatus status && this.settings.orm().flushesAtCommit()) {
			status.flush();
		}
		for (ClaimedHold entry : claims) {
			check(entry);
		}
	}

	private void check(ClaimedHold entry) {
		Hold hold = entry.hold();
		List<String> keys = List.of(hold.key());
		if (!isClaimed(hold)) {
			throw new LockLostException(
					"Lock " + LogText.of(keys) + " was released before the commit that it guards. Commit first", keys);
		}
		try {
			if (!entry.claim().lock(new Sql(this.database.transactionConnection(), entry.claimedIn()))) {
				hold.lose("the commit guard found its claim gone, so another holder may have taken over");
				throw Objects.requireNonNull(hold.loss()).toException();
			}
		}
		catch (SQLException ex) {
			// Under REPEATABLE READ, a successor's claim shows as a conflict. But the
			// conflict may be the transaction's own, so the hold is not declared lost.
			throw new LockLostException("Lock " + LogText.of(keys) + " could not be confirmed by the commit guard: "
					+ LogText.of(String.valueOf(ex.getMessage())), keys, ex);
		}
	}

	void ended(TransactionExecution transaction) {
		this.running.remove(transaction);
	}

	private static LockUnavailableException unavailable(List<String> keys, SQLException cause) {
		return new LockUnavailableException("Lock " + LogText.of(keys)
				+ " is unavailable. Its guard's database failed: " + LogText.of(String.valueOf(cause.getMessage())),
				keys, cause);
	}

	/**
	 * A hold and its claim.
	 *
	 * @param claimedIn has the names of the tables, which the check must use too
	 * @param used whether a read-write transaction has begun under the claim
	 */
	private record ClaimedHold(Hold hold, Claim claim, Database claimedIn, String label, AtomicBoolean used) {
	}

}
