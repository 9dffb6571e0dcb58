package dev.distlock.internal.transaction.jpa;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

import org.springframework.core.annotation.AnnotatedElementUtils;

/** An entity in a session's cache, which it takes apart into {@link Attribute}s. */
final class CachedEntity {

	final Object entity;

	final EntityEntry entry;

	private final SessionImplementor session;

	private final EntityPersister persister;

	private final List<Attribute> attributes = new ArrayList<>();

	private boolean deleted;

	CachedEntity(SessionImplementor session, Object entity, EntityEntry entry) {
		this.session = session;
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

	/** A new entity has no row yet, so it cannot be stale. */
	boolean isNew() {
		return !this.entry.isExistsInDatabase();
	}

	/**
	 * Whether this transaction has written the whole row, which the database has kept
	 * locked since.
	 */
	boolean isWrittenByThisTransaction() {
		// Replacing a collection also gives the lock mode WRITE, but writes no row.
		// Hibernate 6 and 7 have no common method that reports dynamic updates.
		boolean writesInPart = AnnotatedElementUtils.hasAnnotation(this.entity.getClass(), DynamicUpdate.class)
				|| this.persister.hasCollections() || this.persister.hasLazyProperties()
				|| this.persister.getPropertySpaces().length > 1;
		return this.entry.getLockMode() == LockMode.WRITE && !writesInPart;
	}

	/** This and {@link #attributes} are known after {@link #read}. */
	boolean isDeleted() {
		return this.deleted;
	}

	List<Attribute> attributes() {
		return this.attributes;
	}

	/**
	 * Pairs each attribute with its value in the database. The version is left out,
	 * because a write that was computed from the old state must still fail.
	 */
	void read(Copies copies) {
		Object[] current = this.persister.getValues(this.entity);
		// A read-only entity has no loaded state, and no change that would be written.
		Object[] loaded = Objects.requireNonNullElse(this.entry.getLoadedState(), current);
		Object[] row = isNew() ? loaded : copies.row(this.entity, this.entry, loaded);
		this.deleted = row == null;
		Object[] stored = Objects.requireNonNullElse(row, loaded);
		int version = this.persister.isVersioned()
				? this.persister.getVersionMapping().getVersionAttribute().getStateArrayPosition() : -1;
		for (int i = 0; i < current.length; i++) {
			int index = i;
			Type type = this.persister.getPropertyTypes()[i];
			if (i != version && Values.isFetched(current[i])
					&& (Values.isFetched(loaded[i]) || type.isCollectionType())) {
				add(new ValueAttribute(this.session, this.entity, name() + "." + this.persister.getPropertyNames()[i],
						type, loaded[i], current[i], stored[i], this.persister.getPropertyUpdateability()[i],
						(value) -> {
							loaded[index] = type.deepCopy(value, this.session.getFactory());
							this.persister.setValue(this.entity, index, value);
						}), copies);
			}
		}
	}

	/** Adds the attribute, or each of its parts if it is a mutable embeddable. */
	private void add(ValueAttribute whole, Copies copies) {
		Object loaded = whole.loaded();
		Object current = whole.current();
		Object stored = whole.stored();
		if (whole.type() instanceof CollectionType collection) {
			this.attributes.add(CollectionAttribute.of(whole, collection, copies));
		}
		else if (whole.type() instanceof ComponentType embeddable && embeddable.isMutable() && loaded != null
				&& current != null && stored != null && loaded.getClass() == current.getClass()
				&& stored.getClass() == current.getClass()) {
			for (int i = 0; i < embeddable.getSubtypes().length; i++) {
				add(new ValueAttribute(this.session, this.entity, whole.name() + "." + embeddable.getPropertyNames()[i],
						embeddable.getSubtypes()[i], embeddable.getPropertyValue(loaded, i),
						embeddable.getPropertyValue(current, i), embeddable.getPropertyValue(stored, i),
						whole.updatable(), partSetter(embeddable, i, loaded, current)), copies);
			}
		}
		else {
			this.attributes.add(whole);
		}
	}

	private Consumer<@Nullable Object> partSetter(ComponentType embeddable, int index, Object loaded, Object current) {
		return (value) -> {
			setPart(embeddable, loaded, index,
					embeddable.getSubtypes()[index].deepCopy(value, this.session.getFactory()));
			setPart(embeddable, current, index, value);
		};
	}

	private static void setPart(ComponentType embeddable, Object whole, int index, @Nullable Object value) {
		@Nullable Object[] parts = embeddable.getPropertyValues(whole);
		parts[index] = value;
		embeddable.setPropertyValues(whole, parts);
	}

	/** Lets {@code @PostLoad} methods derive their fields from the new values. */
	void firePostLoad() {
		PostLoadEvent event = new PostLoadEvent(this.session.asEventSource()).setEntity(this.entity)
			.setId(this.entry.getId())
			.setPersister(this.persister);
		this.session.getFactory()
			.getEventEngine()
			.getListenerRegistry()
			.getEventListenerGroup(EventType.POST_LOAD)
			.fireEventOnEachListener(event, PostLoadEventListener::onPostLoad);
	}

	/**
	 * Avoids the session's own detach, which would cascade to entities that still exist.
	 */
	void detach() {
		if (this.entry.getStatus() == Status.MANAGED) {
			this.session.getTransactionCoordinator()
				.addObserver(new DeletedEntity(this.session, this.persister, this.entity));
		}
		for (Attribute attribute : this.attributes) {
			if (attribute instanceof CollectionAttribute collection) {
				collection.forget();
			}
		}
		PersistenceContext context = this.session.getPersistenceContextInternal();
		context.removeProxy(this.entry.getEntityKey());
		context.removeEntity(this.entry.getEntityKey());
		context.removeEntry(this.entity);
	}

}
