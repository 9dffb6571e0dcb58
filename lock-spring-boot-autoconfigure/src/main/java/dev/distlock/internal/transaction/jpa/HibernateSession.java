package dev.distlock.internal.transaction.jpa;

import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

import jakarta.persistence.CacheRetrieveMode;
import org.hibernate.CacheMode;
import org.hibernate.FlushMode;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;

/** What a lock does to a session: to its connection, its cache modes and its entities. */
record HibernateSession(SessionImplementor session) {

	/** {@code find} obeys this property, and everything else the session's cache mode. */
	private static final String RETRIEVE_MODE = "jakarta.persistence.cache.retrieveMode";

	/**
	 * The property in which a session keeps its own modes while it bypasses the cache.
	 */
	private static final String OWN_MODES = "dev.distlock.ownCacheModes";

	/** Returns null for the delegate of another provider's entity manager. */
	static @Nullable HibernateSession of(@Nullable Object delegate) {
		return (delegate instanceof SessionImplementor session && session.isOpen()) ? new HibernateSession(session)
				: null;
	}

	SessionFactoryImplementor factory() {
		return this.session.getFactory();
	}

	boolean hasConnection() {
		return this.session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected();
	}

	boolean flushesOnlyWhenTold() {
		return this.session.getHibernateFlushMode() == FlushMode.MANUAL;
	}

	/** Returns the connection that the session keeps outside a transaction, or null. */
	@Nullable Connection idleConnection() {
		return (hasConnection() && !this.session.isTransactionInProgress())
				? this.session.getJdbcCoordinator().getLogicalConnection().getPhysicalConnection() : null;
	}

	/**
	 * With auto-commit off, a query outside any transaction begins one in the database.
	 * The work's transaction would continue it, with its old snapshot.
	 */
	void endIdleSnapshot() {
		if (idleConnection() != null) {
			this.session.doWork((connection) -> {
				if (!connection.getAutoCommit()
						&& connection.getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED) {
					connection.commit();
				}
			});
		}
	}

	/**
	 * Stops reading from the second-level and query caches. Writes still update them.
	 * @return false if there is no such cache
	 */
	boolean bypassCache() {
		SessionFactoryOptions options = factory().getSessionFactoryOptions();
		if (!options.isSecondLevelCacheEnabled() && !options.isQueryCacheEnabled()) {
			return false;
		}
		CacheMode mode = this.session.getCacheMode();
		if (!(this.session.getProperties().get(OWN_MODES) instanceof CacheModes)) {
			Object property = this.session.getProperties().get(RETRIEVE_MODE);
			this.session.setProperty(OWN_MODES,
					new CacheModes((Serializable) Objects.requireNonNullElse(property, CacheRetrieveMode.USE), mode));
		}
		set(new CacheModes(CacheRetrieveMode.BYPASS,
				CacheMode.fromJpaModes(CacheRetrieveMode.BYPASS, mode.getJpaStoreMode())));
		return true;
	}

	void restoreCacheModes() {
		if (this.session.getProperties().get(OWN_MODES) instanceof CacheModes own) {
			set(own);
			// A property cannot be removed.
			this.session.setProperty(OWN_MODES, false);
		}
	}

	private void set(CacheModes modes) {
		this.session.setProperty(RETRIEVE_MODE, modes.property());
		this.session.setCacheMode(modes.mode());
	}

	/**
	 * Brings the entities up to date.
	 * @param evenInPart whether to go ahead if something cannot be refreshed. If false,
	 * such a refresh changes nothing.
	 * @return the reason why something cannot be refreshed, or null
	 */
	@Nullable String refresh(boolean evenInPart, LoadTimes loadTimes) {
		List<CachedEntity> entities = Stream
			.of(this.session.getPersistenceContextInternal().reentrantSafeEntityEntries())
			.map((it) -> new CachedEntity(this.session, it.getKey(), it.getValue()))
			.filter(CachedEntity::isLoaded)
			.toList();
		if (entities.stream().allMatch(CachedEntity::isNew)) {
			return null;
		}
		return this.session.doReturningWork((connection) -> inTransaction(connection, () -> {
			try (Copies copies = new Copies(this.session, connection)) {
				Refresh refresh = new Refresh(entities, copies);
				String obstacle = refresh.obstacle();
				if (obstacle == null || evenInPart) {
					refresh.apply(loadTimes);
				}
				return obstacle;
			}
		}));
	}

	/** PostgreSQL's driver reads large objects only inside a transaction. */
	private static @Nullable String inTransaction(Connection connection, Supplier<@Nullable String> reads)
			throws SQLException {
		if (!connection.getAutoCommit()) {
			return reads.get();
		}
		connection.setAutoCommit(false);
		try {
			return reads.get();
		}
		finally {
			// A session that does not keep its connection may have given it back.
			if (!connection.isClosed()) {
				connection.setAutoCommit(true);
			}
		}
	}

	private record CacheModes(Serializable property, CacheMode mode) implements Serializable {
	}

}
