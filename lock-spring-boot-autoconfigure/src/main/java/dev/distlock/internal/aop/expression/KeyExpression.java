package dev.distlock.internal.aop.expression;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

import dev.distlock.internal.aop.bytecode.SelfCall;
import dev.distlock.internal.options.KeySet;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.expression.ParseException;
import org.springframework.util.Assert;
import org.springframework.util.ObjectUtils;

/** An annotation's key: an expression over the arguments, or a property's text. */
public final class KeyExpression {

	private static final int MAX_DEPTH = 100;

	/** Null if the key is a property's text. */
	private final @Nullable LockExpression expression;

	private final String property;

	public KeyExpression(String text, Parameters parameters, ConfigurableBeanFactory beans) {
		this.expression = parse(text, parameters, beans);
		this.property = (this.expression == null) ? Placeholders.resolve(text, beans) : "";
	}

	private static @Nullable LockExpression parse(String text, Parameters parameters, ConfigurableBeanFactory beans) {
		try {
			return new LockExpression(text, parameters, beans).asKey();
		}
		catch (ParseException ex) {
			Assert.isTrue(text.contains("${"),
					() -> ex.getMessage() + ". The key is SpEL, such as #id. For literal text, use name instead");
			// A property's text is never evaluated, so an expression beside it would be
			// mere text.
			Assert.isTrue(!text.replaceAll("\\$\\{[^}]*}", "").matches("(?s).*[#@'\"+].*"),
					"a placeholder cannot be part of an expression. Write @environment.getProperty('a.property') in its place");
			return null;
		}
	}

	/** Returns each key as a {@link SelfCall term}, or as null if it has none. */
	public List<@Nullable String> terms(List<@Nullable String> arguments) {
		return (this.expression != null) ? this.expression.terms(arguments)
				: Collections.singletonList(SelfCall.literalTerm(this.property));
	}

	public KeySet evaluate(ExpressionRoot call, KeySet keys) {
		collect((this.expression != null) ? this.expression.evaluate(call) : this.property, keys, 0);
		return keys;
	}

	/** Flattens, so that {@code {#id, #others}} locks each of the others. */
	private static void collect(@Nullable Object value, KeySet keys, int depth) {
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
			Assert.isTrue(!(value instanceof byte[] || value instanceof char[]), KeyValues.BYTES);
			collect(Arrays.asList(ObjectUtils.toObjectArray(value)), keys, depth + 1);
		}
		else {
			keys.add(KeyValues.textOf(value));
		}
	}

}
