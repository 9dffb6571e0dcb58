package dev.distlock.internal.aop.expression;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import dev.distlock.internal.aop.bytecode.SelfCall;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.spel.SpelCompilerMode;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.Assert;

/** A SpEL expression over one method's arguments, checked when it is parsed. */
public final class LockExpression {

	/** Never compiles, since compiled code would bypass the {@link KeyHooks}. */
	private static final SpelExpressionParser PARSER = new SpelExpressionParser(
			new SpelParserConfiguration(SpelCompilerMode.OFF, null));

	/** Matches a quoted text, a variable, a bean, a type or {@code new}. */
	private static final Pattern WORD = Pattern
		.compile("'(?:[^']|'')*+'|#root\\.\\w+|#[\\p{L}\\p{N}_$]+|[@&]'?\\w|\\bT\\([\\w.$]+\\)|\\bnew ");

	/** Matches the words that give the same result for the same bean and arguments. */
	private static final Pattern STABLE_WORD = Pattern.compile("#this|#root\\.target(Class)?"
			+ "|T\\((java\\.lang\\.)?(String|Long|Integer)\\)|T\\(java\\.util\\.Objects\\)");

	private final SpelExpression expression;

	private final Parameters parameters;

	private final BeanFactory beans;

	/** The position of each argument that the expression uses. */
	private final Map<String, Integer> variables = new HashMap<>();

	/** Set if the whole expression is one argument, which needs no context. */
	private final @Nullable Integer argument;

	/** Each call's context is a copy of this one, and so shares its reflection caches. */
	private final StandardEvaluationContext prototype = new StandardEvaluationContext();

	public LockExpression(String source, Parameters parameters, BeanFactory beans) {
		this.expression = PARSER.parseRaw(source);
		this.parameters = parameters;
		this.beans = beans;
		this.prototype.setBeanResolver(new BeanFactoryResolver(beans));
		this.prototype.setTypeLocator(new StandardTypeLocator(parameters.method.getDeclaringClass().getClassLoader()));
		SpelNode whole = this.expression.getAST();
		check(whole, true);
		this.argument = (whole instanceof VariableReference) ? parameters.positionOf(whole.toStringAST()) : null;
	}

	public @Nullable Object evaluate(ExpressionRoot call) {
		if (this.argument != null) {
			return call.args()[this.argument];
		}
		StandardEvaluationContext context = new StandardEvaluationContext(call);
		this.prototype.applyDelegatesTo(context);
		this.variables.forEach((name, position) -> context.setVariable(name, call.args()[position]));
		return this.expression.getValue(context);
	}

	/** Adds the checks of a key: by declared types now, and by values in each call. */
	LockExpression asKey() {
		KeyTypes.check(this.expression.getAST(), this.parameters);
		KeyHooks.install(this.expression.getAST(), this.prototype);
		return this;
	}

	/** Returns the expression as a {@link SelfCall term}, or null if it has none. */
	public @Nullable String term(List<@Nullable String> arguments) {
		return termOf(this.expression.getAST(), arguments);
	}

	/** Returns a term for each element of <code>{#from, #to}</code>, or else just one. */
	List<@Nullable String> terms(List<@Nullable String> arguments) {
		SpelNode whole = this.expression.getAST();
		List<@Nullable String> terms = new ArrayList<>();
		for (int i = 0; whole instanceof InlineList && i < whole.getChildCount(); i++) {
			terms.add(termOf(whole.getChild(i), arguments));
		}
		return terms.isEmpty() ? Collections.singletonList(term(arguments)) : terms;
	}

	/**
	 * Puts each argument's term in the place of its variable. Returns null if one of them
	 * is unknown, or if a bean or a static method is asked, which may answer differently
	 * each time.
	 */
	private @Nullable String termOf(SpelNode node, List<@Nullable String> arguments) {
		StringBuilder term = new StringBuilder();
		Matcher words = WORD.matcher(node.toStringAST());
		while (words.find()) {
			String replacement = termOf(words.group(), arguments);
			if (replacement == null) {
				return null;
			}
			words.appendReplacement(term, Matcher.quoteReplacement(replacement));
		}
		return words.appendTail(term).toString();
	}

	private @Nullable String termOf(String word, List<@Nullable String> arguments) {
		Integer position = this.parameters.positionOf(word);
		if (position != null) {
			return arguments.get(position);
		}
		if (word.equals("#root.methodName")) {
			return SelfCall.literalTerm(this.parameters.method.getName());
		}
		return (word.startsWith("'") || STABLE_WORD.matcher(word).matches()) ? word : null;
	}

	/**
	 * SpEL takes an unknown variable for null, so a typo would put all callers on one
	 * key.
	 * @param top false inside a selection or projection, where a bare word is a property
	 * of the element
	 */
	private void check(SpelNode node, boolean top) {
		if (top && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
			throw new IllegalArgumentException("'" + node.toStringAST() + "' is not a variable; "
					+ this.parameters.advice() + ", or for literal text use name instead of key");
		}
		Assert.isTrue(!(node instanceof StringLiteral && node.toStringAST().matches("(?s).*[$#]\\{.+}.*")),
				"a placeholder inside quotes is literal text. Write @environment.getProperty('a.property') for a property, and join values with +");
		if (node instanceof BeanReference) {
			String bean = node.toStringAST().substring(1).replace("'", "");
			Assert.isTrue(this.beans.containsBean(bean), () -> "there is no bean named '" + bean + "'");
		}
		if (node instanceof VariableReference || node instanceof FunctionReference) {
			String name = node.toStringAST();
			Assert.isTrue(!name.equals("#root"), () -> "#root must be followed by one of " + ExpressionRoot.PROPERTIES
					+ ". Write #root.methodName, for example");
			Integer position = this.parameters.positionOf(name);
			Assert.isTrue(position != null || (!top && name.equals("#this")),
					() -> name + " is unknown; " + this.parameters.advice());
			if (position != null) {
				this.variables.put(name.substring(1), position);
			}
		}
		checkChildren(node, top);
	}

	private void checkChildren(SpelNode node, boolean top) {
		boolean inner = top && !(node instanceof Selection || node instanceof Projection);
		for (int i = 0; i < node.getChildCount(); i++) {
			SpelNode child = node.getChild(i);
			boolean mapKey = child instanceof PropertyOrFieldReference
					&& (node instanceof Indexer || (node instanceof InlineMap && i % 2 == 0));
			if (node instanceof CompoundExpression && i > 0) {
				checkChildren(child, inner);
			}
			else if (!mapKey && !startsAtRoot(node) && !(child instanceof StringLiteral && readsPlaceholders(node))) {
				check(child, inner);
			}
		}
	}

	private static boolean readsPlaceholders(SpelNode node) {
		return node instanceof MethodReference method && method.getName().matches("resolve.*Placeholders|replace");
	}

	private static boolean startsAtRoot(SpelNode node) {
		return node instanceof CompoundExpression && node.getChild(0).toStringAST().equals("#root")
				&& ExpressionRoot.PROPERTIES.contains(node.getChild(1).toStringAST());
	}

}
