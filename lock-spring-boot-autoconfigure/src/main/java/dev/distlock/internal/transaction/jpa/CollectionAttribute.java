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

/**
 * A collection or an array that has a table or a foreign key of its own.
 *
 * @param current what the entity has, which the caller may have replaced
 * @param managed the session's own collection, or null if the entity is new
 */
record CollectionAttribute(SessionImplementor session, Object entity, String name, CollectionType type,
		@Nullable Object current, Consumer<@Nullable Object> setter, CollectionPersister persister,
		@Nullable PersistentCollection<?> managed, Copies copies) implements Attribute {

	static CollectionAttribute of(ValueAttribute field, CollectionType type, Copies copies) {
		SessionImplementor session = field.session();
		CollectionPersister persister = session.getFactory()
			.getMappingMetamodel()
			.getCollectionDescriptor(type.getRole());
		Object key = type.getKeyOfOwner(field.entity(), session);
		PersistentCollection<?> managed = (key != null)
				? session.getPersistenceContextInternal().getCollection(new CollectionKey(persister, key)) : null;
		return new CollectionAttribute(session, field.entity(), field.name(), type, field.current(), field.setter(),
				persister, managed, copies);
	}

	private PersistenceContext context() {
		return this.session.getPersistenceContextInternal();
	}

	private Values values() {
		return new Values(this.session.getFactory());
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
				|| context().getCollectionEntry(this.managed).getLoadedPersister() == null) {
			return State.FRESH;
		}
		List<Object> loaded = loaded(this.managed);
		List<Object> stored = Values
			.elements(this.copies.collection(this.type, context().getCollectionEntry(this.managed), this.entity));
		boolean sameContent = same(loaded, stored);
		// Only what this session has written can have been rounded.
		if (!sameContent && (isChanged() || this.managed.isDirectlyAccessible())
				&& values().areRounded(this.type, loaded, stored)) {
			return State.FRESH;
		}
		if (isChanged()) {
			return (sameContent || (this.persister.isInverse() && onlyTheCallersWrites(loaded, stored))) ? State.FRESH
					: State.CONFLICT;
		}
		if (sameContent && !isSortedDifferently(stored)) {
			return State.FRESH;
		}
		// An array cannot be replaced: the caller's later writes to it would be lost.
		return this.type.isArrayType() ? State.UNREFRESHABLE : State.STALE;
	}

	/**
	 * Whether the caller's own changes explain every difference in the rows. The elements
	 * of a {@code mappedBy} collection write its rows, and may do so before a flush, as
	 * with an identity column.
	 */
	private boolean onlyTheCallersWrites(List<Object> loaded, List<Object> stored) {
		Set<Object> before = new HashSet<>(values().images(this.type, loaded));
		Set<Object> callers = new HashSet<>(values().images(this.type, elements()));
		Set<Object> rows = new HashSet<>(values().images(this.type, stored));
		return rows.stream().allMatch((row) -> before.contains(row) || callers.contains(row))
				&& before.stream().filter(callers::contains).allMatch(rows::contains);
	}

	private boolean isSortedDifferently(List<Object> stored) {
		return (this.persister.hasOrdering() || this.persister.hasManyToManyOrdering())
				&& !values().images(this.type, elements()).equals(values().images(this.type, stored));
	}

	private boolean same(List<Object> one, List<Object> other) {
		return values().imageOfAll(this.type, one).equals(values().imageOfAll(this.type, other));
	}

	private List<Object> elements() {
		return (this.current != null) ? Values.elements(this.current) : List.of();
	}

	/**
	 * Returns the elements as the session last read or wrote them. An immutable
	 * collection has no snapshot, and a set's snapshot is a map.
	 */
	private static List<Object> loaded(PersistentCollection<?> collection) {
		Object snapshot = collection.getStoredSnapshot();
		if (snapshot == null) {
			return Values.elements(collection.getValue());
		}
		return Values
			.elements((snapshot instanceof Map<?, ?> map && !(collection instanceof Map)) ? map.values() : snapshot);
	}

	/**
	 * Whether this is a set that cannot find one of the refreshed entities, because the
	 * refresh has changed its hash code.
	 */
	boolean needsRehash(Set<Object> refreshed) {
		return this.current instanceof Set<?> set
				&& references().anyMatch((element) -> refreshed.contains(element) && !set.contains(element))
				&& !isChanged();
	}

	/** The entity gets a new collection, as the caller may be iterating over the old. */
	@Override
	public void refresh() {
		PersistentCollection<?> old = Objects.requireNonNull(this.managed);
		Object key = context().getCollectionEntry(old).getLoadedKey();
		forget();
		PersistentCollection<?> fresh = this.type.instantiate(this.session, this.persister, key);
		fresh.setOwner(this.entity);
		context().addUninitializedCollection(this.persister, fresh, key);
		this.setter.accept(fresh);
		Hibernate.initialize(fresh);
		this.session.addEventListeners(new ReplacedCollection(values(), this.type, old, fresh));
	}

	/** Takes the collection out of the session, with no cascade to its elements. */
	void forget() {
		if (this.managed != null) {
			CollectionEntry entry = context().removeCollectionEntry(this.managed);
			context().removeCollectionByKey(new CollectionKey(this.persister, entry.getLoadedKey()));
			context().getBatchFetchQueue().removeBatchLoadableCollection(entry);
			this.managed.unsetSession(this.session);
		}
	}

	@Override
	public Stream<Object> references() {
		return values().references(this.type, this.current);
	}

}
