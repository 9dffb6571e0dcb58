package dev.distlock.internal.transaction.jpa;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.Option;
import dev.distlock.internal.support.Printable;
import dev.distlock.internal.support.Warnings;
import org.jspecify.annotations.Nullable;

import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** Finds the thread's entity managers, which open-in-view or a transaction has bound. */
public final class JpaHook implements LeaseHook {

	private static final boolean HIBERNATE = ClassUtils.isPresent("org.hibernate.engine.spi.SessionImplementor",
			JpaHook.class.getClassLoader());

	private final Warnings warnings = new Warnings();

	private JpaHook() {
	}

	/** Typed as the interface, so that its caller can be loaded where there is no JPA. */
	public static LeaseHook create() {
		return new JpaHook();
	}

	@Override
	public void waiting(LockOptions lock) {
		for (EntityManagerHolder holder : holders()) {
			HibernateSession session = sessionOf(holder);
			if (!holder.isSynchronizedWithTransaction() && session != null && session.hasConnection()) {
				this.warnings.once("A thread waits for lock " + Printable.of(lock.label())
						+ " while open-in-view keeps its database connection. Enough such callers leave the holder none. Set spring.jpa.open-in-view=false, or take the lock before the request's first query");
			}
		}
	}

	@Override
	public void acquired(DefaultLease lease) {
		LockOptions lock = lease.options();
		if (!lock.get(Option.REFRESH_ENTITIES)) {
			return;
		}
		Function<String, String> problem = (reason) -> "The work under lock " + Printable.of(lock.label())
				+ " may see data from before the lock: " + reason
				+ ". Take the lock before the first query, or set refresh-entities to false if it guards no entity";
		Consumer<String> warn = (reason) -> this.warnings.once(problem.apply(reason));
		boolean guarded = lock.get(Option.GUARD_COMMIT);
		// The guard would pass a commit that was made from stale data.
		Consumer<String> stale = !guarded ? warn : (reason) -> {
			throw new IllegalStateException(problem.apply(reason));
		};
		for (EntityManagerHolder holder : holders()) {
			HibernateSession session = sessionOf(holder);
			if (session != null) {
				session.refresh(stale, warn, guarded);
			}
			else {
				stale.accept("its thread has an EntityManager that cannot be refreshed, as only Hibernate's can");
			}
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

	static @Nullable HibernateSession sessionOf(EntityManagerHolder holder) {
		try {
			return HIBERNATE ? HibernateSession.of(holder.getEntityManager()) : null;
		}
		catch (IllegalStateException closedOrStateless) {
			return null;
		}
	}

}
