package dev.distlock.internal.aop.expression;

import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import dev.distlock.internal.aop.bytecode.HashedFields;
import org.jspecify.annotations.Nullable;

import org.springframework.core.KotlinDetector;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/**
 * The rules for what may serve as a key: equal values must give the same text on every
 * instance. A value that breaks them is refused and never rewritten, since instances with
 * different rules would lock apart unnoticed.
 */
final class KeyValues {

	static final String WHOLE = "the key";

	static final String PART = "a part of the key";

	static final String BYTES = "the key would lock each byte or char. Encode it as text, for example as hex";

	static final String JOINED_COLLECTION = PART
			+ " is a collection. Make it the whole key, and put the prefix in name";

	private static final String UNSORTED = "an unsorted Map or Set, whose text depends on its order. Use a sorted one, or single entries";

	private static final int MAX_HASH_DEPTH = 4;

	private static final ClassValue<Boolean> HAS_TEXT = new ClassValue<>() {
		@Override
		protected Boolean computeValue(Class<?> type) {
			return ClassUtils.getMethod(type, "toString", new Class<?>[0]).getDeclaringClass() != Object.class;
		}
	};

	private KeyValues() {
	}

	static String textOf(@Nullable Object value) {
		if (value == null) {
			throw new IllegalArgumentException("the key is null");
		}
		String text = value.toString();
		Assert.hasText(text, "the key is blank");
		check(WHOLE, value, text);
		return text;
	}

	/** Checks a value whose whole text goes into the key. */
	static void check(String what, Object value, String text) {
		Assert.isTrue(HAS_TEXT.get(value.getClass()), () -> what + " is " + withoutText(value.getClass()));
		checkIfShown(what, value, text);
		ValueParts.of(value, ValueParts::printsAll).forEach((part) -> refuse(what, hazardOf(part)));
	}

	/**
	 * Checks the value and its parts, but only those that the text shows, since a
	 * toString() of the application's own may leave any of them out.
	 */
	static void checkIfShown(String what, Object value, String text) {
		boolean showsContainers = text.contains("[") || text.contains("{");
		for (Object part : ValueParts.of(value, (one) -> showsContainers || !ValueParts.isContainer(one))) {
			if (text.contains("@" + Integer.toHexString(System.identityHashCode(part)))) {
				throw identityHash(what, part);
			}
			if (text.contains(part.getClass().getName() + "@") && !HAS_TEXT.get(part.getClass())) {
				refuse(what, withoutText(part.getClass()));
			}
			// Inside another value, a Kotlin value class prints the same everywhere.
			boolean whole = part == value;
			String hazard = (whole && KotlinDetector.isInlineClass(part.getClass())) ? valueClassHazard(part.getClass())
					: hazardOf(part);
			if (hazard != null && (whole || (ValueParts.isSafeToPrint(part) && !ObjectUtils.isEmpty(part)))
					&& text.contains(part.toString())) {
				refuse(what, hazard);
			}
		}
	}

	/** Refuses a hash code that takes in an identity hash, such as that of an enum. */
	static void checkHash(@Nullable Object value, int depth) {
		if (value == null || depth >= MAX_HASH_DEPTH) {
			return;
		}
		if (value.hashCode() == System.identityHashCode(value)) {
			throw identityHash(PART, value);
		}
		ValueParts.inside(value, (field) -> value instanceof Map.Entry || HashedFields.include(value.getClass(), field))
			.forEach((part) -> checkHash(part, depth + 1));
	}

	private static IllegalArgumentException identityHash(String what, Object part) {
		return new IllegalArgumentException(what + " holds the identity hash of a " + part.getClass().getTypeName()
				+ ", which differs even between equal values. Use one of its properties, or encode bytes as hex");
	}

	static void refuse(String what, @Nullable String hazard) {
		Assert.isTrue(hazard == null, () -> what + " holds " + hazard);
	}

	/** Returns what is wrong with the value itself, with the fix; or null. */
	static @Nullable String hazardOf(Object part) {
		if (part instanceof BigDecimal number && number.scale() != 0) {
			return "a BigDecimal with decimal places or an exponent, so equal numbers such as 7.0 and 7.00, or 1E+2 and 100, "
					+ "are different locks. Call stripTrailingZeros().toPlainString() on it";
		}
		if (part instanceof Map || part instanceof Set) {
			boolean sorted = part instanceof SortedMap || part instanceof SortedSet || part instanceof EnumMap
					|| part instanceof EnumSet;
			return sorted ? null : UNSORTED;
		}
		return zoneHazard(part.getClass());
	}

	/** Returns what is wrong with every value that a declared type allows; or null. */
	static @Nullable String hazardOfAll(Class<?> type) {
		if (Stream.of(HashMap.class, HashSet.class, ConcurrentHashMap.class)
			.anyMatch((unsorted) -> unsorted.isAssignableFrom(type))) {
			return UNSORTED;
		}
		boolean exact = Modifier.isFinal(type.getModifiers()) && !type.isPrimitive();
		return (exact && !HAS_TEXT.get(type)) ? withoutText(type) : zoneHazard(type);
	}

	private static @Nullable String zoneHazard(Class<?> type) {
		boolean zoned = Date.class.isAssignableFrom(type) || Calendar.class.isAssignableFrom(type)
				|| type == ZonedDateTime.class || type == OffsetDateTime.class || type == OffsetTime.class;
		return zoned ? "a " + type.getName() + ", whose text depends on a time zone. Use an Instant or a LocalDate"
				: null;
	}

	static @Nullable String valueClassHazard(Class<?> type) {
		return KotlinDetector.isInlineClass(type) ? "the Kotlin value class " + type.getName()
				+ ", which as a plain argument locks its bare value, and so another key. Use its property, as in #ids.![value]"
				: null;
	}

	private static String withoutText(Class<?> type) {
		return "a " + type.getTypeName() + " with no toString() of its own, whose hash may differ between instances. "
				+ "Use one of its properties, or encode bytes as hex";
	}

}
