package dev.distlock.internal.transaction.jpa;

import java.util.Collection;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ListType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** A mapped value that is equal to its copy in another session: an entity, by its id. */
record Element(Type type, @Nullable Object value, SessionFactoryImplementor factory) {

	/** Returns a collection's content, in a form that is equal to its copy's. */
	static Object all(CollectionType type, Object collection, SessionFactoryImplementor factory) {
		Function<Object, Element> element = (value) -> new Element(type.getElementType(factory), value, factory);
		if (collection instanceof Map<?, ?> map) {
			return map.entrySet()
				.stream()
				.collect(Collectors.toMap(Map.Entry::getKey, (it) -> element.apply(it.getValue())));
		}
		Stream<Element> elements = ((Collection<?>) collection).stream().map(element);
		// Only a list with an order column has an order that the database keeps.
		return (type instanceof ListType) ? elements.toList()
				: elements.collect(Collectors.groupingBy(Function.identity(), Collectors.counting()));
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof Element that && ((this.value == null || that.value == null) ? this.value == that.value
				: this.type.isEqual(this.value, that.value, this.factory));
	}

	@Override
	public int hashCode() {
		return (this.value != null) ? this.type.getHashCode(this.value, this.factory) : 0;
	}

}
