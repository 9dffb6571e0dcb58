package dev.distlock.internal.transaction.jpa;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import jakarta.persistence.PersistenceUnitUtil;
import org.hibernate.Hibernate;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.type.ArrayType;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.ListType;
import org.hibernate.type.ManyToOneType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Compares mapped values that may belong to different sessions. It does so by their
 * <em>images</em>: unchanging copies, which are equal if the database stores the values
 * in the same way.
 */
record Values(SessionFactoryImplementor factory) {

	private static final Object NOT_LOADED = new Object();

	/** Matching elements one by one takes quadratic time. */
	private static final int MOST_TO_MATCH = 1000;

	/** False for an unread lazy attribute, and for Hibernate's hidden back-references. */
	static boolean isFetched(@Nullable Object value) {
		return value != LazyPropertyInitializer.UNFETCHED_PROPERTY
				&& value != PropertyAccessStrategyBackRefImpl.UNKNOWN;
	}

	boolean same(Type type, @Nullable Object one, @Nullable Object other) {
		return one == other || Objects.equals(image(type, one), image(type, other));
	}

	@Nullable Object image(Type type, @Nullable Object value) {
		if (!isFetched(value)) {
			return NOT_LOADED;
		}
		if (type instanceof ComponentType embeddable) {
			// An embeddable that is null is stored like one whose parts all are.
			Object[] parts = embeddable.getPropertyValues(value);
			Type[] types = embeddable.getSubtypes();
			return IntStream.range(0, parts.length)
				.mapToObj((i) -> (i < types.length) ? image(types[i], parts[i]) : parts[i])
				.toList();
		}
		if (value == null) {
			return null;
		}
		if (type instanceof CollectionType collection) {
			return Hibernate.isInitialized(value) ? imageOfAll(collection, elements(value)) : NOT_LOADED;
		}
		return new Leaf(type, type.isAssociationType() ? value : type.deepCopy(value, this.factory), this.factory);
	}

	/** Only an order column gives a collection an order that the database keeps. */
	Object imageOfAll(CollectionType type, List<?> elements) {
		List<?> images = images(type, elements);
		return (type instanceof ListType || type instanceof ArrayType) ? images
				: images.stream().collect(Collectors.groupingBy(Function.identity(), Collectors.counting()));
	}

	List<Object> images(CollectionType type, List<?> elements) {
		return elements.stream().map((element) -> imageOfElement(type, element)).toList();
	}

	@SuppressWarnings("removal")
	boolean hasEmbeddables(CollectionType type) {
		return type.getElementType(this.factory).isComponentType();
	}

	@SuppressWarnings("removal")
	Object imageOfElement(CollectionType type, @Nullable Object element) {
		Type elementType = type.getElementType(this.factory);
		if (element instanceof Map.Entry<?, ?> entry) {
			Type keyType = this.factory.getMappingMetamodel().getCollectionDescriptor(type.getRole()).getIndexType();
			return Arrays.asList(image(keyType, entry.getKey()), image(elementType, entry.getValue()));
		}
		return Arrays.asList(null, image(elementType, element));
	}

	/**
	 * Returns a new list of a collection's or an array's elements, or a map's entries.
	 */
	static List<Object> elements(Object container) {
		if (container instanceof Map<?, ?> map) {
			return new ArrayList<>(new LinkedHashMap<>(map).entrySet());
		}
		return (container instanceof Collection<?> collection) ? new ArrayList<>(collection)
				: IntStream.range(0, Array.getLength(container)).mapToObj((i) -> Array.get(container, i)).toList();
	}

	/** Returns the loaded entities that the value refers to. */
	Stream<Object> references(Type type, @Nullable Object value) {
		if (value == null || !isFetched(value) || !Hibernate.isInitialized(value)) {
			return Stream.empty();
		}
		if (type instanceof ComponentType embeddable) {
			Object[] parts = embeddable.getPropertyValues(value);
			Type[] types = embeddable.getSubtypes();
			return IntStream.range(0, types.length).boxed().flatMap((i) -> references(types[i], parts[i]));
		}
		if (type instanceof CollectionType collection) {
			return elements((value instanceof Map<?, ?> map) ? map.values() : value).stream()
				.flatMap((element) -> references(collection.getElementType(this.factory), element));
		}
		return type.isAssociationType() ? Stream.of(Hibernate.unproxy(value)) : Stream.empty();
	}

	/** Whether the stored elements are the written ones, but for rounding. */
	boolean areRounded(CollectionType type, List<Object> written, List<Object> stored) {
		if (written.size() != stored.size() || written.size() > MOST_TO_MATCH) {
			return false;
		}
		List<Object> unmatched = new ArrayList<>(images(type, stored));
		for (Object image : images(type, written)) {
			int candidates = (type instanceof ListType) ? 1 : unmatched.size();
			int match = IntStream.range(0, candidates)
				.filter((i) -> isRoundedImage(image, unmatched.get(i)))
				.findFirst()
				.orElse(-1);
			if (match < 0) {
				return false;
			}
			unmatched.remove(match);
		}
		return true;
	}

	private static boolean isRoundedImage(@Nullable Object written, @Nullable Object stored) {
		if (written instanceof List<?> parts && stored instanceof List<?> others && parts.size() == others.size()) {
			return IntStream.range(0, parts.size()).allMatch((i) -> isRoundedImage(parts.get(i), others.get(i)));
		}
		return Objects.equals(written, stored) || (written instanceof Leaf exact && stored instanceof Leaf column
				&& isRounded(exact.value(), column.value()));
	}

	/**
	 * Whether the stored time or number is the written one, rounded by a column with
	 * fewer digits. The session remembers the written value with all its digits.
	 */
	static boolean isRounded(@Nullable Object written, @Nullable Object stored) {
		if (written instanceof BigDecimal number && stored instanceof BigDecimal column) {
			return number.scale() > column.scale()
					&& number.setScale(column.scale(), RoundingMode.HALF_UP).compareTo(column) == 0;
		}
		Temporal exact = timeOf(written);
		Temporal rounded = timeOf(stored);
		if (exact == null || rounded == null) {
			return false;
		}
		long unit = 1;
		while (unit < 1_000_000_000 && rounded.get(ChronoField.NANO_OF_SECOND) % (unit * 1000) == 0) {
			unit *= 1000;
		}
		return exact.get(ChronoField.NANO_OF_SECOND) % unit != 0
				&& Duration.between(exact, rounded).abs().compareTo(Duration.ofNanos(unit)) < 0;
	}

	@SuppressWarnings("JavaUtilDate")
	private static @Nullable Temporal timeOf(@Nullable Object value) {
		if (value instanceof Date date) {
			return (date instanceof Timestamp) ? date.toInstant() : Instant.ofEpochMilli(date.getTime());
		}
		return (value instanceof Temporal time && time.isSupported(ChronoField.NANO_OF_SECOND)) ? time : null;
	}

	/** A basic value, or an entity, which is equal to any copy with its id. */
	private record Leaf(Type type, Object value, SessionFactoryImplementor factory) {

		@Override
		public boolean equals(@Nullable Object other) {
			return other instanceof Leaf that && (this.value == that.value
					|| (this.type.isAssociationType() ? isSameEntity(that.value) : isSameValue(that.value)));
		}

		private boolean isSameEntity(Object other) {
			// Hibernate would compare an inverse one-to-one by its owner.
			PersistenceUnitUtil ids = this.factory.getPersistenceUnitUtil();
			Object id = ids.getIdentifier(this.value);
			return id != null
					&& ((this.type instanceof ManyToOneType) ? this.type.isEqual(this.value, other, this.factory)
							: id.equals(ids.getIdentifier(other)) && (this.type.isEntityType()
									|| Hibernate.getClass(this.value) == Hibernate.getClass(other)));
		}

		/**
		 * A converted or JSON value may have no equals(), so its column's value is
		 * compared too.
		 */
		private boolean isSameValue(Object other) {
			return this.type.isEqual(this.value, other, this.factory)
					|| (this.type.isMutable() && Objects.deepEquals(this.type.disassemble(this.value, this.factory),
							this.type.disassemble(other, this.factory)));
		}

		@Override
		public int hashCode() {
			return (this.type.isMutable() || this.type.isAnyType()) ? 0
					: this.type.getHashCode(this.value, this.factory);
		}

	}

}
