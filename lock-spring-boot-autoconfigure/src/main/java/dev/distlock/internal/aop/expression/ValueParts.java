package dev.distlock.internal.aop.expression;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Lists a value and what it holds, without running the application's code. */
final class ValueParts {

	/** The search is limited because fields can lead to the whole application. */
	private static final int MAX_PARTS = 256;

	private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
		@Override
		protected List<Field> computeValue(Class<?> type) {
			List<Field> fields = new ArrayList<>();
			ReflectionUtils.doWithFields(type, fields::add, (field) -> !Modifier.isStatic(field.getModifiers())
					&& !field.getType().isPrimitive() && !isJdk(field.getDeclaringClass()) && field.trySetAccessible());
			return fields;
		}
	};

	private ValueParts() {
	}

	/**
	 * Returns the value and its parts, nearest first. Strings, numbers and the like are
	 * left out, since their text is always sound.
	 * @param into picks the values whose own parts are listed too
	 */
	static List<Object> of(Object value, Predicate<Object> into) {
		if (isPlain(value)) {
			return List.of();
		}
		List<Object> parts = new ArrayList<>(List.of(value));
		Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
		seen.add(value);
		for (int i = 0; i < parts.size(); i++) {
			for (Object part : into.test(parts.get(i)) ? inside(parts.get(i), (field) -> true) : List.of()) {
				if (parts.size() < MAX_PARTS && !isPlain(part) && seen.add(part)) {
					parts.add(part);
				}
			}
		}
		return parts;
	}

	/**
	 * Whether the check may call the part's toString(). Printing a collection of entities
	 * could load them, or never end.
	 */
	static boolean isSafeToPrint(Object part) {
		return !isContainer(part) || (isJdk(part.getClass()) && elements(part).stream()
			.allMatch((element) -> isPlain(element) || element instanceof Record
					|| ClassUtils.isSimpleValueType(element.getClass())));
	}

	/** Whether the value's text is known to show all that it holds. */
	static boolean printsAll(Object value) {
		return value instanceof Optional || value instanceof Map.Entry || value instanceof Collection
				|| value instanceof Map || hasGeneratedText(value.getClass());
	}

	/** The compiler makes the methods that it writes for a record final. */
	static boolean hasGeneratedText(Class<?> type) {
		return type.isRecord()
				&& Modifier.isFinal(ClassUtils.getMethod(type, "toString", new Class<?>[0]).getModifiers());
	}

	static boolean isContainer(Object value) {
		return value instanceof Object[] || value instanceof Collection || value instanceof Map;
	}

	/** Returns the elements of a container, or the chosen fields of any other object. */
	static List<?> inside(Object value, Predicate<Field> chosen) {
		if (value instanceof Optional<?> optional) {
			return optional.stream().toList();
		}
		if (value instanceof Map.Entry<?, ?> entry && isJdk(value.getClass())) {
			return Arrays.asList(entry.getKey(), entry.getValue());
		}
		if (isContainer(value)) {
			return (value instanceof Object[] || isJdk(value.getClass())) ? elements(value) : List.of();
		}
		return FIELDS.get(value.getClass())
			.stream()
			.filter(chosen)
			.map((field) -> ReflectionUtils.getField(field, value))
			.toList();
	}

	private static List<?> elements(Object several) {
		try {
			Stream<?> all = (several instanceof Map<?, ?> map)
					? Stream.concat(map.keySet().stream(), map.values().stream())
					: (several instanceof Object[] array) ? Stream.of(array) : ((Collection<?>) several).stream();
			return all.limit(MAX_PARTS).toList();
		}
		catch (RuntimeException changingOrUnloaded) {
			// The owner's toString() has not read this collection either, or it would
			// have failed too.
			return List.of();
		}
	}

	private static boolean isPlain(@Nullable Object value) {
		return value == null || value instanceof CharSequence || value instanceof UUID || value instanceof Enum
				|| value instanceof Class || ClassUtils.isPrimitiveWrapper(value.getClass());
	}

	private static boolean isJdk(Class<?> type) {
		return type.getName().startsWith("java.");
	}

}
