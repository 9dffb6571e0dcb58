package dev.distlock.internal.transaction.jpa;

import java.util.IdentityHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

import org.hibernate.Hibernate;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * A basic value, a reference to an entity, or an embeddable that can only be replaced as
 * a whole.
 *
 * @param loaded what the session last read or wrote
 * @param current what the entity has
 * @param stored what the database has
 * @param updatable false if a flush never writes it, as for an inverse one-to-one
 */
record ValueAttribute(SessionImplementor session, Object entity, String name, Type type, @Nullable Object loaded,
		@Nullable Object current, @Nullable Object stored, boolean updatable,
		Consumer<@Nullable Object> setter) implements Attribute {

	@Override
	public boolean isChanged() {
		return !same(this.loaded, this.current);
	}

	@Override
	public State compare() {
		if (same(this.loaded, this.stored) || (!this.updatable && followsTheCallersWrite())) {
			return State.FRESH;
		}
		if (isChanged()) {
			// Equal new values are a conflict too: both may have sold the last item.
			return Values.isRounded(this.loaded, this.stored) ? State.FRESH : State.CONFLICT;
		}
		return hasCollection(this.type) ? State.UNREFRESHABLE : State.STALE;
	}

	/**
	 * Whether the caller has only kept this read-only attribute in step with a field that
	 * is written, such as the owning side of a relation.
	 */
	private boolean followsTheCallersWrite() {
		EntityEntry target = this.type.isEntityType()
				? this.session.getPersistenceContextInternal().getEntry(this.current) : null;
		return same(this.current, this.stored) || (target != null && !target.isExistsInDatabase());
	}

	private boolean same(@Nullable Object one, @Nullable Object other) {
		return new Values(this.session.getFactory()).same(this.type, one, other);
	}

	private static boolean hasCollection(Type type) {
		return type.isCollectionType() || (type instanceof ComponentType embeddable
				&& Stream.of(embeddable.getSubtypes()).anyMatch(ValueAttribute::hasCollection));
	}

	@Override
	public void refresh() {
		if (this.stored != null && this.type.isAssociationType()) {
			this.setter.accept(inThisSession(this.stored));
		}
		else if (this.type.isComponentType()) {
			this.setter
				.accept(this.type.replace(this.stored, null, this.session, this.entity, new IdentityHashMap<>()));
		}
		else {
			this.setter.accept(this.stored);
		}
	}

	/**
	 * Returns this session's object for the copy. An entity that a filter hides gets a
	 * proxy, because the next flush would write a null.
	 */
	private Object inThisSession(Object copy) {
		Object id = this.session.getFactory().getPersistenceUnitUtil().getIdentifier(copy);
		Class<?> entityClass = Hibernate.getClassLazy(copy);
		Object found = this.session.find(entityClass, id);
		return (found != null) ? found : this.session.getReference(entityClass, id);
	}

	@Override
	public Stream<Object> references() {
		return new Values(this.session.getFactory()).references(this.type, this.current);
	}

}
