package dev.distlock.internal.transaction.jpa;

import java.util.stream.Stream;

import dev.distlock.internal.support.LogText;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.MergeContext;
import org.hibernate.event.spi.MergeEvent;
import org.hibernate.event.spi.MergeEventListener;
import org.hibernate.event.spi.PostInsertEvent;
import org.hibernate.event.spi.PostInsertEventListener;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Under the commit guard, refuses to merge an entity that was loaded before the lock.
 * Merging writes all of its old state, and the guard would pass that commit. There is one
 * of these for each session factory.
 */
final class DetachedEntities implements PostLoadEventListener, PostInsertEventListener, MergeEventListener {

	private final ThreadHolds guardedHolds;

	private final LoadTimes loadTimes;

	/** Guarded by this object's monitor. */
	private boolean listening;

	DetachedEntities(ThreadHolds guardedHolds, LoadTimes loadTimes) {
		this.guardedHolds = guardedHolds;
		this.loadTimes = loadTimes;
	}

	synchronized void listenTo(SessionFactoryImplementor factory) {
		if (!this.listening) {
			EventListenerRegistry listeners = factory.getEventEngine().getListenerRegistry();
			listeners.getEventListenerGroup(EventType.POST_LOAD).appendListener(this);
			listeners.getEventListenerGroup(EventType.POST_INSERT).appendListener(this);
			listeners.getEventListenerGroup(EventType.MERGE).prependListener(this);
			this.listening = true;
		}
	}

	@Override
	public void onPostLoad(PostLoadEvent event) {
		this.loadTimes.record(event.getEntity());
	}

	@Override
	public void onPostInsert(PostInsertEvent event) {
		this.loadTimes.record(event.getEntity());
	}

	@Override
	public boolean requiresPostCommitHandling(EntityPersister persister) {
		return false;
	}

	/** A merge that cascades from another entity. */
	@Override
	public void onMerge(MergeEvent event, MergeContext merged) {
		check(event, true);
	}

	@Override
	public void onMerge(MergeEvent event) {
		check(event, false);
	}

	private void check(MergeEvent event, boolean cascaded) {
		if (!this.loadTimes.isStarted() || !Hibernate.isInitialized(event.getOriginal())) {
			return;
		}
		Object entity = Hibernate.unproxy(event.getOriginal());
		Long loaded = this.loadTimes.of(entity);
		String key = this.guardedHolds.keyTakenAfter(loaded);
		SessionImplementor session = event.getSession();
		if (key == null || session.getPersistenceContextInternal().isEntryFor(entity)) {
			return;
		}
		EntityPersister persister = session.getEntityPersister(event.getEntityName(), entity);
		if (!persister.isVersioned() && persister.isMutable() && (loaded != null || wasManaged(entity, persister))
				&& !(cascaded && matchesItsRow(entity, persister, session))) {
			throw new IllegalStateException("The work under lock " + LogText.of(key) + " saves a detached "
					+ persister.getEntityName()
					+ " that was loaded before the lock, which would undo the writes of earlier holders. Load the entity under the lock and change that one, or give it a @Version. If the lock guards nothing in the database, set freshReads = false");
		}
	}

	/**
	 * An entity with no load time was deserialized, loaded before times were recorded, or
	 * built by the application. Only in the first two cases can it own one of Hibernate's
	 * collections.
	 */
	private static boolean wasManaged(Object entity, EntityPersister persister) {
		return Stream.of(persister.getValues(entity))
			.anyMatch(
					(value) -> value instanceof PersistentCollection<?> collection && collection.getOwner() == entity);
	}

	/**
	 * Whether the merge would write nothing, as is usual for an entity that it only
	 * cascades to. This does not excuse the entity that is saved, which may match because
	 * its caller has made the same change as the last holder.
	 */
	private static boolean matchesItsRow(Object entity, EntityPersister persister, SessionImplementor session) {
		Object id = persister.getIdentifier(entity, session);
		@Nullable Object managed = (id != null) ? session.find(persister.getMappedClass(), id) : null;
		if (managed == null) {
			return false;
		}
		Values values = new Values(session.getFactory());
		Object[] detached = persister.getValues(entity);
		Object[] stored = persister.getValues(Hibernate.unproxy(managed));
		for (int i = 0; i < detached.length; i++) {
			Type type = persister.getPropertyTypes()[i];
			if (Values.isFetched(detached[i]) && (!type.isCollectionType() || Hibernate.isInitialized(detached[i]))) {
				if (type.isCollectionType()) {
					Hibernate.initialize(stored[i]);
				}
				if (!values.same(type, detached[i], stored[i]) && !Values.isRounded(detached[i], stored[i])) {
					return false;
				}
			}
		}
		return true;
	}

}
