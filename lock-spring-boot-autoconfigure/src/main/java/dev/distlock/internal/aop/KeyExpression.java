package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.expression.ParseException;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** A key expression, and the rules for what may serve as a key. */
final class KeyExpression {

	private static final ClassValue<Boolean> HAS_TEXT = new ClassValue<>() {
		@Override
		protected Boolean computeValue(Class<?> type) {
			return ClassUtils.getMethod(type, "toString", new Class<?>[0]).getDeclaringClass() != Object.class;
		}
	};

	private final LockExpression expression;

	KeyExpression(String source, Method method, BeanFactory beans) {
		try {
			this.expression = new LockExpression(source, method, beans);
		}
		catch (ParseException ex) {
			throw new IllegalArgumentException(
					ex.getMessage() + ". The key is SpEL, such as #id. For literal text, use name instead", ex);
		}
	}

	List<String> evaluate(@Nullable Object[] arguments) {
		List<String> keys = new ArrayList<>(1);
		collect(this.expression.evaluate(arguments), keys);
		// What SpEL makes of a null, a plain object or a collection in 'order:' + #id.
		if (keys.stream().anyMatch((key) -> key.contains("null") || key.contains("@") || key.contains(","))) {
			this.expression.forEachPart(arguments, (part) -> text("a part of the key", part));
		}
		Assert.notEmpty(keys, "the key is an empty collection");
		return keys;
	}

	/** Flattens, so that {@code {#id, #others}} locks each of the others. */
	private static void collect(@Nullable Object value, List<String> keys) {
		if (value instanceof Collection<?> several) {
			several.forEach((element) -> collect(element, keys));
		}
		else if (value instanceof Optional<?> optional) {
			collect(optional.orElse(null), keys);
		}
		else if (ObjectUtils.isArray(value)) {
			Assert.isTrue(!(value instanceof byte[] || value instanceof char[]),
					"the key would lock each byte or char. Encode it as text, for example as hex");
			collect(Arrays.asList(ObjectUtils.toObjectArray(value)), keys);
		}
		else {
			keys.add(key(value));
		}
	}

	private static String key(@Nullable Object value) {
		String text = text("the key", value);
		Assert.hasText(text, "the key is blank");
		return text;
	}

	private static String text(String what, @Nullable Object value) {
		if (value instanceof Optional<?> optional) {
			return text(what, optional.orElse(null));
		}
		if (value == null) {
			throw new IllegalArgumentException(what + " is null");
		}
		if (value instanceof Collection || ObjectUtils.isArray(value)) {
			throw new IllegalArgumentException(
					what + " is a collection. Make it the whole key, and put the prefix in name");
		}
		if (!HAS_TEXT.get(value.getClass())) {
			throw new IllegalArgumentException(what + " is a " + value.getClass().getName()
					+ " with no toString() of its own, which would differ between instances. Use one of its properties");
		}
		return value.toString();
	}

}
