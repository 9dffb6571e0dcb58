package dev.distlock.internal.transaction.jpa;

import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;

import jakarta.persistence.PersistenceUnitUtil;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.TransientObjectException;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.type.ArrayType;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * An entity in a session's cache. Only what differs from the database is ever touched.
 */
final class CachedEntity {

	private final SessionImplementor session;

	private final PersistenceContext context;

	private final Object entity;

	private final EntityEntry entry;

	private final EntityPersister persister;

	CachedEntity(SessionImplementor session, Object entity, EntityEntry entry) {
		this.session = session;
		this.context = session.getPersistenceContextInternal();
		this.entity = entity;
		this.entry = entry;
		this.persister = entry.getPersister();
	}

	String name() {
		return this.persister.getEntityName();
	}

	boolean isLoaded() {
		return (this.entry.getStatus() == Status.MANAGED || this.entry.getStatus() == Status.READ_ONLY)
				&& Hibernate.isInitialized(this.entity);
	}

	/**
	 * A stale write to a versioned entity fails loudly, which a refresh would hide. But
	 * its version does not cover a collection that the other side owns.
	 */
	boolean canGoStale() {
		return !this.persister.isVersioned()
				|| Stream.of(this.persister.getValues(this.entity)).anyMatch(this::isLoadedInverse);
	}

	private boolean isLoadedInverse(@Nullable Object value) {
		CollectionEntry state = (value instanceof PersistentCollection<?> collection && collection.wasInitialized())
				? this.context.getCollectionEntry(collection) : null;
		return state != null && state.getLoadedPersister() != null && state.getLoadedPersister().isInverse();
	}

	/** Returns why it must be left alone, or null. */
	@Nullable String obstacle() {
		if (!this.entry.isExistsInDatabase()) {
			return "it has not been flushed yet";
		}
		if (Stream.of(this.persister.getPropertyTypes())
			.anyMatch((type) -> hasNestedCollection(type) || type instanceof ArrayType)) {
			return "it has a collection in an embeddable or an array";
		}
		return isChanged() ? "it has changes that have not been flushed, or a converted value with no equals()" : null;
	}

	private static boolean hasNestedCollection(Type type) {
		return type instanceof ComponentType embeddable && Stream.of(embeddable.getSubtypes())
			.anyMatch((part) -> part.isCollectionType() || hasNestedCollection(part));
	}

	/** A read-only entity has no loaded state, and no change that would be written. */
	private boolean isChanged() {
		Object[] loaded = this.entry.getLoadedState();
		Object[] current = this.persister.getValues(this.entity);
		for (int i = 0; i < current.length; i++) {
			if (this.persister.getPropertyTypes()[i].isCollectionType() && isFetched(current[i])
					&& isChanged(current[i], (loaded != null) ? loaded[i] : current[i])) {
				return true;
			}
		}
		try {
			return loaded != null && this.persister.findDirty(current, loaded, this.entity, this.session) != null;
		}
		catch (TransientObjectException refersToANewEntity) {
			return true;
		}
	}

	private boolean isChanged(@Nullable Object value, @Nullable Object loaded) {
		if (!(value instanceof PersistentCollection<?> collection)) {
			return value != loaded;
		}
		CollectionEntry state = this.context.getCollectionEntry(collection);
		return state == null || state.getLoadedPersister() == null || collection.getOwner() != this.entity
				|| collection.isDirty() || (collection.wasInitialized() && state.getSnapshot() != null
						&& !collection.equalsSnapshot(state.getLoadedPersister()));
	}

	/** Returns false if it should be detached, since its row has been deleted. */
	boolean updateFrom(Session copies, Consumer<String> stale) {
		Object copy = Hibernate.unproxy(copies.find(this.persister.getMappedClass(), this.entry.getId()));
		if (copy == null && this.persister.hasWhereRestrictions()) {
			stale.accept("a " + name() + " was not refreshed, as it is deleted or hidden by its restriction");
			return true;
		}
		if (copy == null) {
			return this.persister.isVersioned();
		}
		Object[] stored = this.persister.getValues(copy);
		Object[] current = this.persister.getValues(this.entity);
		Object[] loaded = Objects.requireNonNullElse(this.entry.getLoadedState(), current);
		boolean updated = false;
		for (int i = 0; i < current.length; i++) {
			Type type = this.persister.getPropertyTypes()[i];
			if (!isFetched(current[i]) || (this.persister.isVersioned() && !isLoadedInverse(current[i]))
					|| (type.isCollectionType() && !Hibernate.isInitialized(current[i]))) {
				continue;
			}
			if (!isFetched(stored[i])) {
				stale.accept("a lazy attribute of a " + name() + " was not refreshed");
			}
			else if (differs(type, type.isCollectionType() ? current[i] : loaded[i], stored[i])) {
				Object value = inThisSession(type, stored[i], current[i], copies);
				this.persister.setValue(this.entity, i, value);
				Hibernate.initialize(value);
				loaded[i] = type.deepCopy(value, this.session.getFactory());
				updated = true;
			}
		}
		if (updated && !this.persister.isVersioned()) {
			firePostLoad();
		}
		return true;
	}

	private static boolean isFetched(@Nullable Object value) {
		return value != LazyPropertyInitializer.UNFETCHED_PROPERTY
				&& value != PropertyAccessStrategyBackRefImpl.UNKNOWN;
	}

	private boolean differs(Type type, @Nullable Object cached, @Nullable Object stored) {
		SessionFactoryImplementor factory = this.session.getFactory();
		if (type instanceof CollectionType collection) {
			return cached != null && !Element.all(collection, cached, factory)
				.equals(Element.all(collection, Objects.requireNonNull(stored), factory));
		}
		if (type.isEntityType() && cached != null && stored != null) {
			// An inverse one-to-one would be compared by its owner, which is the same.
			PersistenceUnitUtil ids = factory.getPersistenceUnitUtil();
			return !Objects.equals(ids.getIdentifier(cached), ids.getIdentifier(stored));
		}
		return !new Element(type, cached, factory).equals(new Element(type, stored, factory));
	}

	private @Nullable Object inThisSession(Type type, @Nullable Object stored, @Nullable Object current,
			Session copies) {
		if (stored == null) {
			return null;
		}
		if (type instanceof CollectionType collection) {
			return reloaded(collection, (PersistentCollection<?>) Objects.requireNonNull(current));
		}
		if (type.isAssociationType()) {
			return this.session.find(Hibernate.getClass(stored), copies.getIdentifier(stored));
		}
		return type.isComponentType()
				? type.replace(stored, current, this.session, this.entity, new IdentityHashMap<>()) : stored;
	}

	/** A new collection, since the caller may be iterating over the old one. */
	private Object reloaded(CollectionType type, PersistentCollection<?> old) {
		CollectionEntry state = forget(old);
		PersistentCollection<?> fresh = type.instantiate(this.session, state.getLoadedPersister(),
				state.getLoadedKey());
		fresh.setOwner(this.entity);
		this.context.addUninitializedCollection(state.getLoadedPersister(), fresh, state.getLoadedKey());
		this.session.addEventListeners(new ReplacedCollection(old, fresh));
		return fresh;
	}

	private CollectionEntry forget(PersistentCollection<?> collection) {
		CollectionEntry state = this.context.removeCollectionEntry(collection);
		this.context.removeCollectionByKey(new CollectionKey(state.getLoadedPersister(), state.getLoadedKey()));
		this.context.getBatchFetchQueue().removeBatchLoadableCollection(state);
		collection.unsetSession(this.session);
		return state;
	}

	/** Fields that a {@code @PostLoad} method derives must follow. */
	private void firePostLoad() {
		PostLoadEvent event = new PostLoadEvent(this.session.asEventSource()).setEntity(this.entity)
			.setId(this.entry.getId())
			.setPersister(this.persister);
		this.session.getFactory()
			.getEventEngine()
			.getListenerRegistry()
			.getEventListenerGroup(EventType.POST_LOAD)
			.fireEventOnEachListener(event, PostLoadEventListener::onPostLoad);
	}

	boolean refersTo(CachedEntity other) {
		return Stream.of(this.persister.getValues(this.entity))
			.filter(Hibernate::isInitialized)
			.flatMap((value) -> (value instanceof Map<?, ?> map) ? map.values().stream()
					: (value instanceof Collection<?> several) ? several.stream() : Stream.of(value))
			.anyMatch((value) -> Hibernate.isInitialized(value) && Hibernate.unproxy(value) == other.entity);
	}

	/** Not through the session, which would cascade to entities that still exist. */
	void detach() {
		for (Object value : this.persister.getValues(this.entity)) {
			if (value instanceof PersistentCollection<?> collection) {
				forget(collection);
			}
		}
		this.context.removeProxy(this.entry.getEntityKey());
		this.context.removeEntity(this.entry.getEntityKey());
		this.context.removeEntry(this.entity);
	}

}
