package dev.distlock.internal.transaction.jpa;

import java.sql.Connection;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.IntStream;

import jakarta.persistence.CacheRetrieveMode;
import jakarta.persistence.CacheStoreMode;
import org.hibernate.Filter;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.internal.FilterImpl;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.jspecify.annotations.Nullable;

/**
 * What the database has, as a second session reads it over the first one's connection.
 * Hibernate's own refresh would discard the caller's changes, and replace collections
 * that the caller still uses even where nothing has changed.
 */
final class Copies implements AutoCloseable {

	/** The most rows that one statement asks for. */
	private static final int BATCH = 250;

	private final SessionImplementor original;

	private final SessionImplementor session;

	private final PersistenceContext context;

	private final IdentityHashMap<EntityEntry, @Nullable Object> entities = new IdentityHashMap<>();

	Copies(SessionImplementor original, Connection connection) {
		this.original = original;
		// SessionFactoryImplementor's builder has different types in Hibernate 6 and 7.
		SessionFactory factory = original.getFactory();
		this.session = factory.withOptions()
			.connection(connection)
			.tenantIdentifier(original.getTenantIdentifierValue())
			.autoJoinTransactions(false)
			.openSession()
			.unwrap(SessionImplementor.class);
		this.context = this.session.getPersistenceContextInternal();
		this.session.setProperty("jakarta.persistence.cache.retrieveMode", CacheRetrieveMode.BYPASS);
		this.session.setProperty("jakarta.persistence.cache.storeMode", CacheStoreMode.BYPASS);
		this.session.setFetchBatchSize(BATCH);
	}

	/**
	 * Reads entities with no filter, so that a filter cannot make one look deleted.
	 * Collections then get the caller's filters, since those decide which elements the
	 * caller sees.
	 */
	void load(List<EntityEntry> entries) {
		this.session.getFactory()
			.getAutoEnabledFilters()
			.forEach((filter) -> this.session.disableFilter(filter.getFilterName()));
		entries.forEach((entry) -> this.context.getBatchFetchQueue().addBatchLoadableEntityKey(entry.getEntityKey()));
		for (EntityEntry entry : entries) {
			this.entities.put(entry,
					Hibernate.unproxy(this.session.find(entry.getPersister().getMappedClass(), entry.getId())));
		}
		this.original.getLoadQueryInfluencers().getEnabledFilters().values().forEach(this::enable);
		queueLoadedCollections();
	}

	private void enable(Filter original) {
		Filter filter = this.session.enableFilter(original.getName());
		((FilterImpl) original).getParameters().forEach((name, value) -> {
			if (value instanceof Collection<?> several) {
				filter.setParameterList(name, several);
			}
			else {
				filter.setParameter(name, value);
			}
		});
	}

	/** A batch must not be filled up with collections that the caller never loaded. */
	private void queueLoadedCollections() {
		this.context.getBatchFetchQueue().clear();
		this.original.getPersistenceContextInternal().forEachCollectionEntry((collection, entry) -> {
			if (collection.wasInitialized() && entry.getLoadedPersister() != null && entry.getLoadedKey() != null) {
				PersistentCollection<?> copy = this.context
					.getCollection(new CollectionKey(entry.getLoadedPersister(), entry.getLoadedKey()));
				if (copy != null && !copy.wasInitialized()) {
					this.context.getBatchFetchQueue()
						.addBatchLoadableCollection(copy, this.context.getCollectionEntry(copy));
				}
			}
		}, false);
	}

	/**
	 * Returns the values in the entity's row, or null if the row was deleted.
	 * @param loaded the entity's values as its session read them
	 */
	Object @Nullable [] row(Object entity, EntityEntry entry, Object[] loaded) {
		EntityPersister persister = entry.getPersister();
		Object copy = this.entities.get(entry);
		if (copy == null) {
			return (persister.hasWhereRestrictions() && isHiddenAndUnchanged(entity, entry, loaded)) ? loaded : null;
		}
		// The copy's fields may hold defaults from a getter or a @PostLoad method.
		Object[] asRead = this.context.getEntry(copy).getLoadedState();
		Object[] stored = (asRead != null) ? asRead.clone() : persister.getValues(copy);
		for (int i = 0; i < stored.length; i++) {
			if (Values.isFetched(loaded[i]) && stored[i] == LazyPropertyInitializer.UNFETCHED_PROPERTY
					&& !persister.getPropertyTypes()[i].isCollectionType()) {
				stored[i] = ((LazyPropertyInitializer) persister)
					.initializeLazyProperty(persister.getPropertyNames()[i], copy, this.session);
			}
		}
		return stored;
	}

	/**
	 * A row that somebody else has hidden behind an {@code @SQLRestriction} counts as
	 * deleted. If the row is as the session last wrote it, the caller hid it, and it
	 * stays. Only a database snapshot can read such a row.
	 */
	private boolean isHiddenAndUnchanged(Object entity, EntityEntry entry, Object[] loaded) {
		EntityPersister persister = entry.getPersister();
		Object[] row = persister.getDatabaseSnapshot(entry.getId(), this.session);
		if (row == null) {
			return false;
		}
		int[] modified = persister.findModified(row, loaded, entity, this.original);
		return modified == null || IntStream.of(modified).allMatch((i) -> Values.isRounded(loaded[i], row[i]));
	}

	/** Returns the copy of a collection or an array. Its owner may be hidden. */
	Object collection(CollectionType type, CollectionEntry entry, Object owner) {
		CollectionPersister persister = entry.getLoadedPersister();
		PersistentCollection<?> known = this.context.getCollection(new CollectionKey(persister, entry.getLoadedKey()));
		Object copy = (known != null) ? known.getValue()
				: type.getCollection(entry.getLoadedKey(), this.session, owner, false);
		Hibernate.initialize(copy);
		return copy;
	}

	@Override
	public void close() {
		this.session.close();
	}

}
