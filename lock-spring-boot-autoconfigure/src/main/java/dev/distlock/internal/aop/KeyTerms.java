package dev.distlock.internal.aop;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

import org.springframework.expression.spel.SpelNode;

/**
 * Writes keys and conditions in a form that can be compared between two methods: equal
 * text means equal values.
 */
final class KeyTerms {

	/** The tokens of an expression, as SpEL prints it, that may need replacing. */
	private static final Pattern TOKEN = Pattern
		.compile("'(?:[^']|'')*+'|#root\\.\\w+|#[\\p{L}\\p{N}_$]+|[@&]'?\\w|\\bT\\([\\w.$]+\\)|\\bnew ");

	/** Types whose static methods give the same result for the same arguments. */
	private static final Pattern PURE = Pattern
		.compile("T\\((java\\.lang\\.)?(String|Long|Integer)\\)|T\\(java\\.util\\.Objects\\)");

	private KeyTerms() {
	}

	static String argument(int position) {
		return "#p" + position;
	}

	static String literal(String text) {
		return "'" + text.replace("'", "''") + "'";
	}

	/**
	 * Returns null if the value is not fixed by the arguments, or depends on an unknown
	 * one. A bean or a static method may answer differently each time.
	 */
	static @Nullable String of(SpelNode node, Parameters parameters, List<@Nullable String> arguments) {
		StringBuilder term = new StringBuilder();
		Matcher tokens = TOKEN.matcher(node.toStringAST());
		while (tokens.find()) {
			String replacement = replacementOf(tokens.group(), parameters, arguments);
			if (replacement == null) {
				return null;
			}
			tokens.appendReplacement(term, Matcher.quoteReplacement(replacement));
		}
		return tokens.appendTail(term).toString();
	}

	private static @Nullable String replacementOf(String token, Parameters parameters,
			List<@Nullable String> arguments) {
		Integer position = parameters.positionOf(token);
		if (position != null) {
			return arguments.get(position);
		}
		if (token.equals("#root.methodName")) {
			return literal(parameters.method.getName());
		}
		boolean fixed = token.startsWith("'") || token.matches("#this|#root\\.target(Class)?")
				|| PURE.matcher(token).matches();
		return fixed ? token : null;
	}

}
