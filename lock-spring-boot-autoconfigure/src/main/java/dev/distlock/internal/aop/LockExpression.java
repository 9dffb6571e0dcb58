package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.Assert;

/** A SpEL expression over one method's arguments, checked when it is parsed. */
final class LockExpression {

	private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

	private final SpelExpression expression;

	private final Method method;

	private final BeanFactory beans;

	/** Copied for each call. It shares the caches of what has been reflected on. */
	private final StandardEvaluationContext prototype = new StandardEvaluationContext();

	LockExpression(String source, Method method, BeanFactory beans) {
		this.expression = new SpelExpressionParser().parseRaw(source);
		this.method = method;
		this.beans = beans;
		this.prototype.setBeanResolver(new BeanFactoryResolver(beans));
		this.prototype.setTypeLocator(new StandardTypeLocator(method.getDeclaringClass().getClassLoader()));

		check(this.expression.getAST(), true);
	}

	@Nullable Object evaluate(@Nullable Object[] arguments) {
		return this.expression.getValue(context(arguments));
	}

	/** Evaluates, one by one, what the expression joins with {@code +}. */
	void forEachPart(@Nullable Object[] arguments, Consumer<@Nullable Object> action) {
		forEachPart(this.expression.getAST(), new ExpressionState(context(arguments)), action);
	}

	private static void forEachPart(SpelNode node, ExpressionState state, Consumer<@Nullable Object> action) {
		for (int i = 0; (node instanceof OpPlus || node instanceof InlineList) && i < node.getChildCount(); i++) {
			if (node instanceof OpPlus) {
				action.accept(node.getChild(i).getValue(state));
			}
			forEachPart(node.getChild(i), state, action);
		}
	}

	private EvaluationContext context(@Nullable Object[] arguments) {
		MethodBasedEvaluationContext context = new MethodBasedEvaluationContext(null, this.method, arguments, NAMES);
		this.prototype.applyDelegatesTo(context);
		return context;
	}

	/**
	 * SpEL takes an unknown variable for null, so a typo would put all callers on one
	 * key.
	 * @param top false inside a selection or projection, where a bare word means
	 * something
	 */
	private void check(SpelNode node, boolean top) {
		if (top && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
			throw new IllegalArgumentException("'" + node.toStringAST() + "' is not a variable; " + known()
					+ ", or for literal text use name instead of key");
		}
		if (node instanceof BeanReference) {
			String bean = node.toStringAST().substring(1).replace("'", "");
			Assert.isTrue(this.beans.containsBean(bean), () -> "there is no bean named '" + bean + "'");
		}
		if (node instanceof VariableReference || node instanceof FunctionReference) {
			String name = node.toStringAST();
			Assert.isTrue(variables().contains(name) || (!top && name.equals("#this")),
					() -> name + " is unknown; " + known());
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
			else if (!mapKey) {
				check(child, inner);
			}
		}
	}

	private List<String> variables() {
		List<String> variables = new ArrayList<>();
		for (String name : Objects.requireNonNullElse(NAMES.getParameterNames(this.method), new String[0])) {
			variables.add("#" + name);
		}
		int count = this.method.getParameterCount() - (KotlinDetector.isSuspendingFunction(this.method) ? 1 : 0);
		for (int i = 0; i < count; i++) {
			variables.addAll(List.of("#p" + i, "#a" + i));
		}
		return variables;
	}

	private String known() {
		if (this.method.getParameterCount() > 0 && NAMES.getParameterNames(this.method) == null) {
			return "the class has no parameter names. Compile it with -parameters, or write #p0 for the first";
		}
		return "the known variables are " + variables() + ". Use one of them";
	}

}
