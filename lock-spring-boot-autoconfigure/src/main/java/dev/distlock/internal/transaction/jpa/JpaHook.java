package dev.distlock.internal.transaction.jpa;

import java.util.List;
import java.util.Map;
import java.util.Objects;

import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.support.LogOnce;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Gives a lock's work fresh entities, in each entity manager that open-in-view or a
 * transaction has bound to the thread.
 */
public final class JpaHook implements LeaseHook {

	private final LogOnce warnings = new LogOnce();

	private final NewSessions shared;

	public JpaHook(NewSessions shared) {
		this.shared = shared;
	}

	@Override
	public void waiting(LockOptions lock) {
		for (EntityManagerHolder holder : holders()) {
			HibernateSession session = sessionOf(holder);
			if (!holder.isSynchronizedWithTransaction() && session != null && session.hasConnection()) {
				this.warnings.once("A thread waits for lock " + LogText.of(lock.label())
						+ " while open-in-view keeps its database connection. Enough such callers leave the holder none. Set spring.jpa.open-in-view=false, or take the lock before the request's first query");
			}
		}
	}

	@Override
	public void acquired(DefaultLease lease) {
		sessions().forEach(HibernateSession::endIdleSnapshot);
		if (!lease.options().refreshEntities()) {
			return;
		}
		this.shared.holds.add(lease.holds());
		this.shared.guardedHolds.add(lease.holdsToGuard());
		for (EntityManagerHolder holder : holders()) {
			// Work with its own transaction suspends the caller's, and its session too.
			boolean suspended = lease.options().ownTransaction() != null && holder.isSynchronizedWithTransaction()
					&& TransactionSynchronizationManager.isActualTransactionActive();
			String obstacle = refresh(holder, lease, suspended);
			if (obstacle != null && !suspended) {
				throw new IllegalStateException("The work under lock " + LogText.of(lease.options().label())
						+ " would see data from before the lock: " + obstacle
						+ ". Take the lock before you load or change the entity. If the lock guards nothing in the database, set freshReads = false; if it guards no entity, refresh-entities: false");
			}
		}
	}

	/** Returns what could not be refreshed, or null. */
	private @Nullable String refresh(EntityManagerHolder holder, DefaultLease lease, boolean evenInPart) {
		HibernateSession session = sessionOf(holder);
		if (session == null) {
			return (delegateOf(holder) != null)
					? "its thread has an open EntityManager, and only Hibernate's can be refreshed" : null;
		}
		if (session.bypassCache()) {
			lease.holds().forEach((hold) -> hold.atEnd(this::restoreCacheModes));
		}
		return session.refresh(evenInPart, this.shared.loadTimes);
	}

	/**
	 * Sessions are not thread-safe, so this touches only the current thread's. If a lease
	 * ends on another thread than it began on, its session goes on without the cache.
	 */
	private void restoreCacheModes() {
		if (!this.shared.holds.any()) {
			sessions().forEach(HibernateSession::restoreCacheModes);
		}
	}

	private static List<EntityManagerHolder> holders() {
		Map<Object, Object> bound = TransactionSynchronizationManager.getResourceMap();
		return bound.isEmpty() ? List.of()
				: bound.values()
					.stream()
					.filter(EntityManagerHolder.class::isInstance)
					.map(EntityManagerHolder.class::cast)
					.toList();
	}

	/** Returns the open Hibernate sessions that are bound to this thread. */
	static List<HibernateSession> sessions() {
		return holders().stream().map(JpaHook::sessionOf).filter(Objects::nonNull).toList();
	}

	static @Nullable HibernateSession sessionOf(EntityManagerHolder holder) {
		return NewSessions.HIBERNATE ? HibernateSession.of(delegateOf(holder)) : null;
	}

	/** Returns null if there is no entity manager that could have entities. */
	private static @Nullable Object delegateOf(EntityManagerHolder holder) {
		try {
			return holder.getEntityManager().getDelegate();
		}
		catch (IllegalStateException closedOrStateless) {
			return null;
		}
	}

}
