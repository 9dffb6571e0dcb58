package dev.distlock.internal.transaction.jpa;

import java.util.List;
import java.util.stream.IntStream;

import jakarta.persistence.OptimisticLockException;
import org.hibernate.FlushMode;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.resource.transaction.spi.TransactionObserver;

/**
 * An entity that a refresh has detached, because its row was deleted. The caller still
 * takes it for managed, so a change to it fails the commit, as the update would have.
 */
final class DeletedEntity implements TransactionObserver {

	private final SessionImplementor session;

	private final EntityPersister persister;

	private final Object entity;

	/** The images of the entity's values at the refresh, or at the last commit. */
	private List<?> known;

	DeletedEntity(SessionImplementor session, EntityPersister persister, Object entity) {
		this.session = session;
		this.persister = persister;
		this.entity = entity;
		this.known = image();
	}

	@Override
	public void beforeCompletion() {
		if (this.session.getHibernateFlushMode() == FlushMode.MANUAL
				|| this.session.getPersistenceContextInternal().isEntryFor(this.entity)) {
			return;
		}
		List<?> before = this.known;
		this.known = image();
		if (!this.known.equals(before)) {
			throw new OptimisticLockException("A change to a " + this.persister.getEntityName()
					+ " cannot be saved: somebody else had deleted it before this thread got its lock. Look the entity up under the lock");
		}
	}

	private List<?> image() {
		Values values = new Values(this.session.getFactory());
		Object[] current = this.persister.getValues(this.entity);
		return IntStream.range(0, current.length)
			.mapToObj((i) -> values.image(this.persister.getPropertyTypes()[i], current[i]))
			.toList();
	}

	@Override
	public void afterBegin() {
	}

	@Override
	public void afterCompletion(boolean successful, boolean delayed) {
	}

}
