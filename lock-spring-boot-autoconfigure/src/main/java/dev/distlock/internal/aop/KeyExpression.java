package dev.distlock.internal.aop;

import java.util.Arrays;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.internal.options.KeySet;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.expression.ParseException;
import org.springframework.util.Assert;
import org.springframework.util.ObjectUtils;
import org.springframework.util.StringUtils;

/** An annotation's key: an expression over the arguments, or a property's text. */
final class KeyExpression {

	private static final int MAX_DEPTH = 100;

	private final Function<Root, @Nullable Object> source;

	private final KeyValues values;

	KeyExpression(String text, Parameters parameters, ConfigurableBeanFactory beans, Consumer<String> warn) {
		this.values = new KeyValues(warn);
		this.source = parse(text, parameters, beans, warn);
	}

	private Function<Root, @Nullable Object> parse(String text, Parameters parameters, ConfigurableBeanFactory beans,
			Consumer<String> warn) {
		try {
			LockExpression expression = new LockExpression(text, parameters, beans).checking(this.values);
			if (text.contains("${") || text.matches("(?s).*'[^']*#\\{[^']*'.*")) {
				warn.accept(
						"a placeholder inside quotes is literal text. Write @environment.getProperty('a.property') for a property, and join values with +");
			}
			return expression::evaluate;
		}
		catch (ParseException ex) {
			Assert.isTrue(text.contains("${"),
					() -> ex.getMessage() + ". The key is SpEL, such as #id. For literal text, use name instead");
			String property = property(text, beans);
			return (call) -> property;
		}
	}

	/** The result is never evaluated, so an expression beside it would be mere text. */
	private static String property(String text, ConfigurableBeanFactory beans) {
		Assert.isTrue(!text.replaceAll("\\$\\{[^}]*}", "").matches("(?s).*[#@'\"+].*"),
				"a placeholder cannot be part of an expression. Write @environment.getProperty('a.property') in its place");
		String resolved = beans.resolveEmbeddedValue(text);
		Assert.isTrue(StringUtils.hasText(resolved) && !resolved.contains("${"),
				"the key's property has no text. Set it");
		return resolved.strip();
	}

	KeySet evaluate(Root call, KeySet keys) {
		collect(this.source.apply(call), keys, 0);
		return keys;
	}

	/** Flattens, so that {@code {#id, #others}} locks each of the others. */
	private void collect(@Nullable Object value, KeySet keys, int depth) {
		Assert.isTrue(depth < MAX_DEPTH,
				"the key contains itself, and one lock can have at most 1,000 keys. Lock a flat list");
		if (value instanceof Collection<?> several) {
			for (Object element : several) {
				keys.countElement();
				collect(element, keys, depth + 1);
			}
		}
		else if (value instanceof Optional<?> optional) {
			collect(optional.orElse(null), keys, depth + 1);
		}
		else if (ObjectUtils.isArray(value)) {
			Assert.isTrue(!(value instanceof byte[] || value instanceof char[]),
					"the key would lock each byte or char. Encode it as text, for example as hex");
			collect(Arrays.asList(ObjectUtils.toObjectArray(value)), keys, depth + 1);
		}
		else {
			keys.add(this.values.textOf(value));
		}
	}

}
