package dev.distlock.internal.transaction.jpa;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import org.hibernate.SessionEventListener;
import org.hibernate.collection.spi.PersistentCollection;

/**
 * Carries what a caller adds to or removes from a collection that it took before the lock
 * over to the one that the entity has now.
 */
@SuppressWarnings("serial")
final class ReplacedCollection implements SessionEventListener {

	private final PersistentCollection<?> old;

	private final Object fresh;

	private Set<Object> known;

	ReplacedCollection(PersistentCollection<?> old, Object fresh) {
		this.old = old;
		this.fresh = fresh;
		this.known = content();
	}

	@Override
	@SuppressWarnings("unchecked")
	public void flushStart() {
		if (!this.old.isDirty()) {
			return;
		}
		Set<Object> now = content();
		List<Object> removed = this.known.stream().filter((it) -> !now.contains(it)).toList();
		List<Object> added = now.stream().filter((it) -> !this.known.contains(it)).toList();
		if (this.fresh instanceof Map) {
			Map<Object, Object> map = (Map<Object, Object>) this.fresh;
			removed.forEach((it) -> map.remove(((Map.Entry<?, ?>) it).getKey()));
			added.stream().map(Map.Entry.class::cast).forEach((it) -> map.put(it.getKey(), it.getValue()));
		}
		else {
			((Collection<Object>) this.fresh).removeAll(removed);
			((Collection<Object>) this.fresh).addAll(added);
		}
		this.known = now;
		this.old.clearDirty();
	}

	private Set<Object> content() {
		return new LinkedHashSet<>(
				(this.old instanceof Map<?, ?> map) ? new LinkedHashMap<>(map).entrySet() : (Collection<?>) this.old);
	}

}
