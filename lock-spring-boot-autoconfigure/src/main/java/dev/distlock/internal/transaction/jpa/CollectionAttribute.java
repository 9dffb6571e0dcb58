package dev.distlock.internal.transaction.jpa;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.CollectionType;
import org.jspecify.annotations.Nullable;

/** A collection or an array that has a table or a foreign key of its own. */
final class CollectionAttribute implements Attribute {

	private final SessionImplementor session;

	private final PersistenceContext context;

	private final Values values;

	private final Object entity;

	private final String name;

	private final CollectionType type;

	private final CollectionPersister persister;

	private final @Nullable Object current;

	/** The session's own, which the caller may have replaced. Null for a new one. */
	private final @Nullable PersistentCollection<?> managed;

	private final Copies copies;

	private final Consumer<@Nullable Object> setter;

	CollectionAttribute(SessionImplementor session, Object entity, String name, CollectionType type,
			@Nullable Object current, Copies copies, Consumer<@Nullable Object> setter) {
		this.session = session;
		this.context = session.getPersistenceContextInternal();
		this.values = new Values(session.getFactory());
		this.entity = entity;
		this.name = name;
		this.type = type;
		this.persister = session.getFactory().getMappingMetamodel().getCollectionDescriptor(type.getRole());
		this.current = current;
		Object key = type.getKeyOfOwner(entity, session);
		this.managed = (key != null) ? this.context.getCollection(new CollectionKey(this.persister, key)) : null;
		this.copies = copies;
		this.setter = setter;
	}

	@Override
	public String name() {
		return this.name;
	}

	@Override
	public boolean isChanged() {
		if (this.managed == null || this.managed.getValue() != this.current) {
			return this.managed != null || this.current != null;
		}
		return this.managed.wasInitialized() ? !same(loaded(this.managed), elements()) : this.managed.isDirty();
	}

	@Override
	public State compare() {
		// The collection of an entity that was just inserted has no rows until the flush.
		if (this.managed == null || !this.managed.wasInitialized()
				|| this.context.getCollectionEntry(this.managed).getLoadedPersister() == null) {
			return State.FRESH;
		}
		List<Object> loaded = loaded(this.managed);
		List<Object> stored = Values
			.elements(this.copies.collection(this.type, this.context.getCollectionEntry(this.managed), this.entity));
		boolean sameContent = same(loaded, stored);
		// Only what this session has written can have been rounded.
		if (!sameContent && (isChanged() || this.managed.isDirectlyAccessible())
				&& this.values.areRounded(this.type, loaded, stored)) {
			return State.FRESH;
		}
		if (isChanged()) {
			return (sameContent || (this.persister.isInverse() && onlyTheCallersWrites(loaded, stored))) ? State.FRESH
					: State.CONFLICT;
		}
		if (sameContent && !isSortedDifferently(stored)) {
			return State.FRESH;
		}
		// What the caller went on to write into the old array could not be seen.
		return this.type.isArrayType() ? State.STUCK : State.STALE;
	}

	/**
	 * The rows of a {@code mappedBy} collection are written by its elements, which can be
	 * before the collection is flushed, as with an identity column.
	 */
	private boolean onlyTheCallersWrites(List<Object> loaded, List<Object> stored) {
		Set<Object> before = new HashSet<>(this.values.images(this.type, loaded));
		Set<Object> callers = new HashSet<>(this.values.images(this.type, elements()));
		Set<Object> rows = new HashSet<>(this.values.images(this.type, stored));
		return rows.stream().allMatch((row) -> before.contains(row) || callers.contains(row))
				&& before.stream().filter(callers::contains).allMatch(rows::contains);
	}

	private boolean isSortedDifferently(List<Object> stored) {
		return (this.persister.hasOrdering() || this.persister.hasManyToManyOrdering())
				&& !this.values.images(this.type, elements()).equals(this.values.images(this.type, stored));
	}

	private boolean same(List<Object> one, List<Object> other) {
		return this.values.imageOfAll(this.type, one).equals(this.values.imageOfAll(this.type, other));
	}

	private List<Object> elements() {
		return (this.current != null) ? Values.elements(this.current) : List.of();
	}

	/** An immutable collection has no snapshot, and that of a set is a map. */
	private static List<Object> loaded(PersistentCollection<?> collection) {
		Object snapshot = collection.getStoredSnapshot();
		if (snapshot == null) {
			return Values.elements(collection.getValue());
		}
		return Values
			.elements((snapshot instanceof Map<?, ?> map && !(collection instanceof Map)) ? map.values() : snapshot);
	}

	/**
	 * Whether it is a set in which the new values of these entities have left one
	 * unfindable.
	 */
	boolean hasLostTrackOf(Set<Object> refreshed) {
		return this.current instanceof Set<?> set
				&& references().anyMatch((element) -> refreshed.contains(element) && !set.contains(element))
				&& !isChanged();
	}

	/** The entity gets a new collection, as the caller may be iterating over the old. */
	@Override
	public void refresh() {
		PersistentCollection<?> old = Objects.requireNonNull(this.managed);
		Object key = this.context.getCollectionEntry(old).getLoadedKey();
		forget();
		PersistentCollection<?> fresh = this.type.instantiate(this.session, this.persister, key);
		fresh.setOwner(this.entity);
		this.context.addUninitializedCollection(this.persister, fresh, key);
		this.setter.accept(fresh);
		Hibernate.initialize(fresh);
		this.session.addEventListeners(new ReplacedCollection(this.values, this.type, old, fresh));
	}

	/** Takes the collection out of the session, with no cascade to its elements. */
	void forget() {
		if (this.managed != null) {
			CollectionEntry entry = this.context.removeCollectionEntry(this.managed);
			this.context.removeCollectionByKey(new CollectionKey(this.persister, entry.getLoadedKey()));
			this.context.getBatchFetchQueue().removeBatchLoadableCollection(entry);
			this.managed.unsetSession(this.session);
		}
	}

	@Override
	public Stream<Object> references() {
		return this.values.references(this.type, this.current);
	}

}
