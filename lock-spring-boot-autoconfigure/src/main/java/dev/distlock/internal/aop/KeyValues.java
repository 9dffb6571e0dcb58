package dev.distlock.internal.aop;

import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Date;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import org.springframework.core.KotlinDetector;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * The rules for what may serve as a key. A value whose text differs between instances is
 * refused. One whose text is the same everywhere keeps it, even if an equal value has
 * another, since other instances exclude each other on that text; it is warned of.
 */
final class KeyValues {

	private static final ClassValue<Boolean> HAS_TEXT = new ClassValue<>() {
		@Override
		protected Boolean computeValue(Class<?> type) {
			return ClassUtils.getMethod(type, "toString", new Class<?>[0]).getDeclaringClass() != Object.class;
		}
	};

	private final Consumer<String> warn;

	KeyValues(Consumer<String> warn) {
		this.warn = warn;
	}

	void warn(String problem) {
		this.warn.accept(problem);
	}

	String textOf(@Nullable Object value) {
		if (value == null) {
			throw new IllegalArgumentException("the key is null");
		}
		checkHasText("the key", value);
		String text = value.toString();
		Assert.hasText(text, "the key is blank");
		check("the key", value, text);
		return text;
	}

	static void checkHasText(String what, Object value) {
		Assert.isTrue(HAS_TEXT.get(value.getClass()), () -> what + " is a " + value.getClass().getName()
				+ " with no toString() of its own, which would differ between instances. Use one of its properties");
	}

	/** Looks at the value and at what it holds, as far as that shows in its text. */
	void check(String what, Object value, String text) {
		for (Object part : Parts.of(value, text.contains("[") || text.contains("{"))) {
			if (text.contains("@" + Integer.toHexString(System.identityHashCode(part)))) {
				throw identityHash(what, part);
			}
			String hazard = hazardOf(part, text);
			if (hazard != null && ((part == value && value instanceof Map) || Parts.isSafeToPrint(part))
					&& text.contains(part.toString())) {
				warn(what + " holds " + hazard);
			}
		}
	}

	static IllegalArgumentException identityHash(String what, Object part) {
		return new IllegalArgumentException(what + " holds the identity hash of a " + part.getClass().getTypeName()
				+ ", which differs even between equal values. Use one of its properties, or encode bytes as hex");
	}

	private static @Nullable String hazardOf(Object part, String text) {
		if (part instanceof BigDecimal) {
			return "a BigDecimal, so 7.0 and 7.00 are different locks. Call stripTrailingZeros().toPlainString() on it";
		}
		if (part instanceof Date || part instanceof Calendar || part instanceof ZonedDateTime
				|| part instanceof OffsetDateTime) {
			return "a " + part.getClass().getName()
					+ ", whose text depends on a time zone. Use an Instant or a LocalDate";
		}
		if ((part instanceof Map || part instanceof Set) && !(part instanceof SortedMap || part instanceof SortedSet)) {
			return "a Map or a Set, whose text depends on its order. Use a sorted one, or single entries";
		}
		if (KotlinDetector.isInlineClass(part.getClass())) {
			return "the Kotlin value class " + part.getClass().getName()
					+ ", which as a plain argument locks its bare value, and so another key. Use its property, as in #ids.![value]";
		}
		return (text.contains(part.getClass().getName() + "@") && !HAS_TEXT.get(part.getClass())) ? "a "
				+ part.getClass().getName()
				+ " with no toString() of its own, whose hash may differ between instances. Use one of its properties"
				: null;
	}

}
