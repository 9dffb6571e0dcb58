package dev.distlock.internal.transaction.jpa;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

import org.jspecify.annotations.Nullable;

/**
 * One refresh of a session's entities. It compares everything before it changes anything,
 * so that a refusal leaves the session as it was.
 */
final class Refresh {

	private final List<CachedEntity> entities;

	private final List<Attribute> staleValues = new ArrayList<>();

	private final List<Attribute> staleCollections = new ArrayList<>();

	private final List<CollectionAttribute> freshCollections = new ArrayList<>();

	private final Set<CachedEntity> staleEntities = new LinkedHashSet<>();

	/** The deleted entities that can be detached, by their entity objects. */
	private final IdentityHashMap<Object, CachedEntity> deleted = new IdentityHashMap<>();

	private @Nullable String obstacle;

	Refresh(List<CachedEntity> entities, Copies copies) {
		this.entities = entities;
		copies.load(entities.stream().filter((entity) -> !entity.isNew()).map((entity) -> entity.entry).toList());
		entities.forEach((entity) -> entity.read(copies));
		entities.stream().filter(CachedEntity::isDeleted).forEach(this::noteDeleted);
		entities.stream().filter((entity) -> !entity.isDeleted()).forEach(this::compare);
	}

	private void noteDeleted(CachedEntity entity) {
		if (entity.attributes().stream().anyMatch(Attribute::isChanged)) {
			this.obstacle = "the caller has changed a " + entity.name() + " that somebody else has deleted";
		}
		else {
			this.deleted.put(entity.entity, entity);
		}
	}

	private void compare(CachedEntity entity) {
		for (Attribute attribute : entity.attributes()) {
			switch (attribute.compare()) {
				case FRESH -> {
					checkReferences(attribute);
					if (attribute instanceof CollectionAttribute collection) {
						this.freshCollections.add(collection);
					}
				}
				case STALE -> {
					((attribute instanceof CollectionAttribute) ? this.staleCollections : this.staleValues)
						.add(attribute);
					this.staleEntities.add(entity);
				}
				case CONFLICT -> noteConflict(entity, attribute);
				case UNREFRESHABLE -> this.obstacle = "somebody else has changed " + attribute.name()
						+ ", and neither an array nor a record with a collection can be refreshed";
			}
		}
	}

	private void noteConflict(CachedEntity entity, Attribute attribute) {
		// Nobody else can have changed a row that this transaction has written. Such a
		// row differs only in the form in which the database keeps the caller's value.
		if (!(attribute instanceof ValueAttribute && entity.isWrittenByThisTransaction())) {
			this.obstacle = "the caller has an unflushed change to " + attribute.name()
					+ ", and the database has changed too, through somebody else or the caller's own SQL";
		}
	}

	/** A flush would fail on a reference to an entity that the session does not know. */
	private void checkReferences(Attribute attribute) {
		if (!this.deleted.isEmpty()) {
			attribute.references().filter(this.deleted::containsKey).findAny().ifPresent((target) -> {
				this.obstacle = attribute.name() + " refers to an entity that somebody else has deleted";
			});
		}
	}

	/** Returns the reason why something cannot be refreshed, or null. */
	@Nullable String obstacle() {
		return this.obstacle;
	}

	private List<CollectionAttribute> setsToRehash() {
		Set<Object> refreshed = Collections.newSetFromMap(new IdentityHashMap<>());
		this.staleEntities.forEach((stale) -> refreshed.add(stale.entity));
		return refreshed.isEmpty() ? List.of()
				: this.freshCollections.stream().filter((collection) -> collection.needsRehash(refreshed)).toList();
	}

	/** Collections come last, because a set hashes its elements by their values. */
	void apply(LoadTimes loadTimes) {
		if (this.obstacle == null) {
			this.deleted.values().forEach(CachedEntity::detach);
		}
		this.staleValues.forEach(Attribute::refresh);
		this.staleCollections.addAll(setsToRehash());
		this.staleCollections.forEach(Attribute::refresh);
		this.staleEntities.forEach(CachedEntity::firePostLoad);
		this.entities.stream()
			.filter((entity) -> !entity.isDeleted() && !entity.isNew())
			.forEach((entity) -> loadTimes.record(entity.entity));
	}

}
