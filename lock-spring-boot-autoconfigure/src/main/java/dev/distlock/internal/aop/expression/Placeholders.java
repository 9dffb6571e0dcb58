package dev.distlock.internal.aop.expression;

import java.util.regex.MatchResult;
import java.util.regex.Pattern;

import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Replaces the placeholders in a name or a key. The result is never evaluated. */
public final class Placeholders {

	/** Matches a placeholder, whose default may be another placeholder. */
	private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{(?:[^{}]|\\{[^{}]*})*+}");

	private Placeholders() {
	}

	/**
	 * Refuses a property with no text, which would put unrelated work under one lock, or
	 * give this instance another lock than the rest.
	 */
	static String resolve(String text, ConfigurableBeanFactory beans) {
		PLACEHOLDER.matcher(text)
			.results()
			.map(MatchResult::group)
			.filter((placeholder) -> !placeholder.endsWith(":}"))
			.forEach((placeholder) -> textOf(placeholder, beans));
		return textOf(text, beans);
	}

	private static String textOf(String text, ConfigurableBeanFactory beans) {
		String problem = "the property in " + LogText.of(text)
				+ " has no text. Set it, or end the placeholder with a colon if it may be empty";
		String resolved;
		try {
			resolved = beans.resolveEmbeddedValue(text);
		}
		catch (IllegalArgumentException ex) {
			throw new IllegalArgumentException(problem, ex);
		}
		Assert.isTrue(StringUtils.hasText(resolved) && !resolved.contains("${"), problem);
		return resolved.strip();
	}

	/** Returns the name of an annotation's lock, or null if it has none. */
	public static @Nullable String name(String text, Parameters parameters, ConfigurableBeanFactory beans) {
		// A name such as Orders#pay or queue#1 is plain text.
		boolean expression = text.contains("#{") || Pattern.compile("(\\w?)(#\\p{Alpha}\\w*)")
			.matcher(text)
			.results()
			.anyMatch((word) -> word.group(1).isEmpty() || parameters.positionOf(word.group(2)) != null);
		Assert.isTrue(!expression, () -> "name is not an expression, so all calls would share the text "
				+ LogText.of(text) + ". Put the expression in key, such as key = \"#tenant\"");
		return text.isBlank() ? null : resolve(text, beans);
	}

}
