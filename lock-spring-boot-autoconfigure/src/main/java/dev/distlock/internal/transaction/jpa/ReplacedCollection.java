package dev.distlock.internal.transaction.jpa;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

import jakarta.persistence.OptimisticLockException;
import org.hibernate.SessionEventListener;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ListType;

/**
 * A collection that a refresh has replaced, and that the caller may still be using. Each
 * flush applies the caller's changes to the new collection, and fails if a change has no
 * meaning there.
 */
@SuppressWarnings("serial")
final class ReplacedCollection implements SessionEventListener {

	private final Values values;

	private final CollectionType type;

	private final Object old;

	private final Object fresh;

	/** The images of the old collection's elements when it was last looked at. */
	private List<Object> known;

	ReplacedCollection(Values values, CollectionType type, Object old, Object fresh) {
		this.values = values;
		this.type = type;
		this.old = old;
		this.fresh = fresh;
		this.known = values.images(type, Values.elements(old));
	}

	/** A query may be about to read the collection's table. */
	@Override
	public void prePartialFlushStart() {
		flushStart();
	}

	@Override
	public void partialFlushStart() {
		flushStart();
	}

	@Override
	public void flushStart() {
		List<Object> elements = Values.elements(this.old);
		List<Object> before = this.known;
		List<Object> now = this.values.images(this.type, elements);
		if (now.equals(before)) {
			return;
		}
		this.known = now;
		Predicate<Object> wasThere = eachOnce(before);
		List<Object> added = elements.stream().filter((it) -> !wasThere.test(image(it))).toList();
		List<Object> removed = new ArrayList<>(before);
		removed.removeIf(eachOnce(now));
		if (this.type instanceof ListType) {
			checkOrder(before, now.subList(0, now.size() - added.size()));
		}
		carryOver(removed, added);
	}

	/**
	 * The old list's positions are not those of the new one. So the caller may only
	 * remove and append, which leaves the list's head in its former order.
	 */
	private void checkOrder(List<Object> before, List<Object> head) {
		int found = 0;
		for (Object image : before) {
			if (found < head.size() && image.equals(head.get(found))) {
				found++;
			}
		}
		if (found < head.size()) {
			throw new OptimisticLockException("The new order of " + this.type.getRole()
					+ " cannot be saved: somebody else had changed that list before this thread got its lock. Get the list from its entity under the lock");
		}
	}

	@SuppressWarnings("unchecked")
	private void carryOver(List<Object> removed, List<Object> added) {
		Predicate<Object> isRemoved = eachOnce(removed);
		List<Object> toRemove = Values.elements(this.fresh).stream().filter((it) -> isRemoved.test(image(it))).toList();
		// An edit shows as a removal and an addition, and would add a second row.
		if (toRemove.size() < removed.size() && !added.isEmpty()
				&& (this.fresh instanceof Map || this.values.hasEmbeddables(this.type))) {
			throw new OptimisticLockException("A change to an element of " + this.type.getRole()
					+ " cannot be saved: somebody else had changed that element before this thread got its lock. Get the element from its entity under the lock");
		}
		if (this.fresh instanceof Map) {
			Map<Object, Object> map = (Map<Object, Object>) this.fresh;
			toRemove.forEach((it) -> map.remove(((Map.Entry<?, ?>) it).getKey()));
			added.stream().map(Map.Entry.class::cast).forEach((it) -> map.put(it.getKey(), it.getValue()));
		}
		else {
			toRemove.forEach(((Collection<Object>) this.fresh)::remove);
			((Collection<Object>) this.fresh).addAll(added);
		}
	}

	private Object image(Object element) {
		return this.values.imageOfElement(this.type, element);
	}

	/** Returns a test that passes for each image as often as the list has it. */
	private static Predicate<Object> eachOnce(List<Object> images) {
		Map<Object, Integer> left = new HashMap<>();
		images.forEach((image) -> left.merge(image, 1, Integer::sum));
		return (image) -> left.merge(image, -1, Integer::sum) >= 0;
	}

}
