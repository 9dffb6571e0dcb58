package dev.distlock.internal.transaction.guard;

import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the guard's table small, on a thread of its own. It deletes this instance's
 * claims as they end. A sweep deletes any claim whose hold is no longer in the store.
 */
final class Pruner {

	private static final System.Logger LOG = System.getLogger(Pruner.class.getName());

	private static final int PAGE = 1000;

	/** Deletions for each borrowed connection, enough to keep up with a busy pool. */
	private static final int BATCH = 500;

	private static final int MOST_ENDED = 10_000;

	/** The latest ended claim of each key. A sweep finds those that do not fit. */
	private final Map<String, Claim> ended = new ConcurrentHashMap<>();

	private final AtomicBoolean deletionScheduled = new AtomicBoolean();

	private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(1, Threads.named("guard"));

	private final GuardedDatabase database;

	private final GuardSettings settings;

	/** The next sweep goes on after this key. */
	private String lastSwept = "";

	/** Used only under this object's monitor. */
	private @Nullable Future<?> sweeps;

	Pruner(GuardedDatabase database, GuardSettings settings) {
		this.database = database;
		this.settings = settings;
		this.thread.setRemoveOnCancelPolicy(true);
		this.thread.setKeepAliveTime(5, TimeUnit.SECONDS);
		this.thread.allowCoreThreadTimeOut(true);
	}

	synchronized void start() {
		if (this.sweeps == null) {
			this.sweeps = this.thread.scheduleWithFixedDelay(() -> quietly(this::sweep), 1, 10, TimeUnit.SECONDS);
		}
	}

	/**
	 * Deletes after a pause, so that one statement does for all of a busy key's claims.
	 */
	void delete(Claim claim) {
		if (this.ended.size() < MOST_ENDED) {
			this.ended.put(claim.key(), claim);
		}
		if (this.deletionScheduled.compareAndSet(false, true)) {
			this.thread.schedule(() -> quietly(this::deleteEnded), 100, TimeUnit.MILLISECONDS);
		}
	}

	private int deleteEnded() throws SQLException {
		this.deletionScheduled.set(false);
		List<Claim> claims = List.copyOf(this.ended.values());
		claims.forEach((claim) -> this.ended.remove(claim.key(), claim));
		for (int from = 0; from < claims.size(); from += BATCH) {
			List<Claim> batch = claims.subList(from, Math.min(claims.size(), from + BATCH));
			this.database.withAutoCommit((sql) -> {
				for (Claim claim : batch) {
					claim.delete(sql);
				}
				return batch;
			});
		}
		return claims.size();
	}

	/** Another application may keep its locks elsewhere, so its rows are left alone. */
	private int sweep() throws SQLException {
		List<Claim> page = this.database
			.withAutoCommit((sql) -> Claim.pageAfter(this.lastSwept, this.settings.application(), PAGE, sql));
		this.lastSwept = (page.size() < PAGE) ? "" : page.get(PAGE - 1).key();
		page.stream().filter(this::isAbandoned).forEach(this::delete);
		return page.size();
	}

	private boolean isAbandoned(Claim claim) {
		String prefix = this.settings.prefix();
		return claim.key().startsWith(prefix)
				&& Waits.join(this.settings.store().inspect(claim.key().substring(prefix.length())))
					.holders()
					.stream()
					.noneMatch((holder) -> holder.id() != null && holder.id().text().equals(claim.holdId()));
	}

	private static void quietly(Callable<?> step) {
		try {
			step.call();
		}
		catch (Exception ex) {
			LOG.log(Level.DEBUG, "Pruning distlock_guard failed, and is left to the next sweep", ex);
		}
	}

	/** Gives the last deletions half a second. */
	synchronized void stop() {
		if (this.sweeps != null) {
			this.sweeps.cancel(false);
			this.sweeps = null;
		}
		CompletableFuture<Void> last = CompletableFuture.runAsync(() -> quietly(this::deleteEnded), this.thread);
		try {
			Waits.await(last, TimeUnit.MILLISECONDS.toNanos(500));
		}
		catch (InterruptedException ex) {
			Thread.currentThread().interrupt();
		}
	}

}
