package dev.distlock.internal.transaction.jpa;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

import jakarta.persistence.EntityManager;
import org.hibernate.CacheMode;
import org.hibernate.FlushMode;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Brings a session's unchanged entities up to date, from copies that a second session
 * reads over the same connection. Hibernate's own refresh would cascade into changed
 * entities, and replace collections that the caller still uses even where nothing has
 * changed.
 */
final class HibernateSession {

	/** Each costs a query, for every lock. */
	private static final int MAX_ENTITIES = 200;

	private final SessionImplementor session;

	private HibernateSession(SessionImplementor session) {
		this.session = session;
	}

	/** Returns null for another provider's. */
	static @Nullable HibernateSession of(EntityManager manager) {
		return (manager.getDelegate() instanceof SessionImplementor session) ? new HibernateSession(session) : null;
	}

	boolean hasConnection() {
		return this.session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected();
	}

	boolean flushesOnlyWhenTold() {
		return this.session.getHibernateFlushMode() == FlushMode.MANUAL;
	}

	/** Returns null if it keeps none, or is using it for a transaction. */
	@Nullable Connection idleConnection() {
		return (hasConnection() && !this.session.isTransactionInProgress())
				? this.session.getJdbcCoordinator().getLogicalConnection().getPhysicalConnection() : null;
	}

	/**
	 * Tells why, for whatever the work may still get wrong.
	 * @param stale is told of what could not be refreshed
	 * @param detached is told of what was deleted
	 * @param newSnapshot whether the connection has committed since the lock was taken
	 */
	void refresh(Consumer<String> stale, Consumer<String> detached, boolean newSnapshot) {
		List<CachedEntity> all = Stream.of(this.session.getPersistenceContextInternal().reentrantSafeEntityEntries())
			.map((it) -> new CachedEntity(this.session, it.getKey(), it.getValue()))
			.filter(CachedEntity::isLoaded)
			.toList();
		List<CachedEntity> candidates = all.stream().filter(CachedEntity::canGoStale).toList();
		if (candidates.size() > MAX_ENTITIES) {
			stale.accept("its thread has loaded more than " + MAX_ENTITIES + " entities, so none was refreshed");
			return;
		}
		List<CachedEntity> unchanged = new ArrayList<>();
		for (CachedEntity entity : candidates) {
			String obstacle = entity.obstacle();
			if (obstacle != null) {
				stale.accept("a " + entity.name() + " was not refreshed, as " + obstacle);
			}
			else {
				unchanged.add(entity);
			}
		}
		if (!unchanged.isEmpty()) {
			this.session.doWork((connection) -> {
				if (!newSnapshot && !connection.getAutoCommit()
						&& connection.getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED) {
					stale.accept("it runs in a transaction whose isolation level keeps the snapshot of its first read");
				}
				forget(update(unchanged, connection, stale), all, stale, detached);
			});
		}
	}

	/** Returns those whose rows have been deleted. */
	private List<CachedEntity> update(List<CachedEntity> entities, Connection connection, Consumer<String> stale) {
		SessionFactory factory = this.session.getFactory();
		List<CachedEntity> deleted = new ArrayList<>();
		try (Session copies = factory.withOptions()
			.connection(connection)
			.tenantIdentifier(this.session.getTenantIdentifierValue())
			.autoJoinTransactions(false)
			.openSession()) {
			copies.setCacheMode(CacheMode.IGNORE);
			for (CachedEntity entity : entities) {
				if (!entity.updateFrom(copies, stale)) {
					deleted.add(entity);
				}
			}
		}
		return deleted;
	}

	/** A flush would fail on a reference to an entity that the session does not know. */
	private static void forget(List<CachedEntity> deleted, List<CachedEntity> all, Consumer<String> stale,
			Consumer<String> detached) {
		List<CachedEntity> others = all.stream().filter((entity) -> !deleted.contains(entity)).toList();
		if (others.stream().anyMatch((other) -> deleted.stream().anyMatch(other::refersTo))) {
			stale.accept("a deleted " + deleted.get(0).name() + " is still part of an entity that was not refreshed");
		}
		else {
			for (CachedEntity entity : deleted) {
				detached.accept(
						"a " + entity.name() + " had been deleted and is now detached, so a change to it is not saved");
				entity.detach();
			}
		}
	}

}
