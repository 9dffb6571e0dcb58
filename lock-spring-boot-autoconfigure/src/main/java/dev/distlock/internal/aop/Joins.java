package dev.distlock.internal.aop;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.AccessException;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodExecutor;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.support.ReflectiveMethodResolver;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.Assert;
import org.springframework.util.ObjectUtils;

/**
 * Sees each value that an expression turns into text, by {@code +} or by a method such as
 * {@code formatted}. The finished key would not tell a null from the word.
 */
final class Joins implements MethodResolver {

	private static final String PART = "a part of the key";

	private static final int MAX_ELEMENTS = 1000;

	private final MethodResolver methods = new ReflectiveMethodResolver();

	private final KeyValues values;

	private Joins(KeyValues values) {
		this.values = values;
	}

	static void watch(SpelNode expression, StandardEvaluationContext context, KeyValues values) {
		Joins joins = new Joins(values);
		context.setMethodResolvers(new ArrayList<>(List.of(joins)));
		joins.watch(expression, false);
	}

	/**
	 * SpEL has no hook for an operand, so each gets a node around it. Evaluating it a
	 * second time would repeat its calls, and those of a branch that was not taken.
	 */
	private void watch(SpelNode node, boolean nested) {
		boolean inside = nested || !(node instanceof OpPlus || node instanceof InlineList);
		for (int i = 0; i < node.getChildCount(); i++) {
			watch(node.getChild(i), inside);
		}
		if (node instanceof OpPlus) {
			SpelNodeImpl[] operands = (SpelNodeImpl[]) new DirectFieldAccessor(node).getPropertyValue("children");
			Arrays.setAll(Objects.requireNonNull(operands), (i) -> new Operand(operands[i], nested));
		}
	}

	/**
	 * @param nested whether to only warn of an odd part that gives the same text
	 * everywhere. Released instances accept one there, and so exclude each other on it.
	 */
	private void checkOperand(@Nullable Object operand, boolean nested) {
		Object value = (operand instanceof Optional<?> optional) ? optional.orElse(null) : operand;
		List<?> elements = elementsOf(value);
		Assert.isTrue(value != null && elements.stream().allMatch(Objects::nonNull), PART + " is null");
		if (value instanceof Collection || ObjectUtils.isArray(value)) {
			String problem = PART + " is a collection. Make it the whole key, and put the prefix in name";
			Assert.isTrue(elements.size() <= (nested ? MAX_ELEMENTS : 1)
					&& elements.stream().noneMatch((element) -> element == value), problem);
			this.values.warn(problem);
		}
		else if (!nested) {
			KeyValues.checkHasText(PART, value);
		}
		elements.forEach((element) -> this.values.check(PART, element, element.toString()));
	}

	private static List<?> elementsOf(@Nullable Object value) {
		return (value instanceof Collection<?> several) ? several.stream().limit(MAX_ELEMENTS + 1).toList()
				: ObjectUtils.isArray(value) ? Arrays.asList(ObjectUtils.toObjectArray(value))
						: Collections.singletonList(value);
	}

	@Override
	public @Nullable MethodExecutor resolve(EvaluationContext context, Object target, String name,
			List<TypeDescriptor> types) throws AccessException {
		MethodExecutor method = this.methods.resolve(context, target, name, types);
		boolean prints = target instanceof CharSequence || target == String.class || target == Objects.class
				|| name.equals("toString");
		if (method == null || !(prints || name.equals("hashCode"))) {
			return method;
		}
		boolean hashes = name.matches("hash(Code)?");
		return (current, receiver, arguments) -> {
			List<@Nullable Object> parts = new ArrayList<>(Arrays.asList(arguments));
			TypedValue result = method.execute(current, receiver, arguments);
			if (result.getValue() instanceof CharSequence text) {
				parts.add(receiver);
				// Its second argument is the caller's own text for a null.
				parts.removeIf((part) -> part == null && target == Objects.class && types.size() == 2);
				parts.forEach((part) -> checkArgument(part, text.toString()));
			}
			else if (hashes) {
				checkHashed(parts.isEmpty() ? receiver : parts, 0);
			}
			return result;
		};
	}

	/** Follows the hashes whose make-up is known: those of lists and of records. */
	private static void checkHashed(@Nullable Object value, int depth) {
		if (value == null || depth > 3) {
			return;
		}
		if (value.hashCode() == System.identityHashCode(value)) {
			throw KeyValues.identityHash(PART, value);
		}
		if (value instanceof List || (value instanceof Record && Parts.hasGeneratedHash(value))) {
			Parts.inside(value, true).forEach((part) -> checkHashed(part, depth + 1));
		}
	}

	/** A method need not print each argument, or may print a default for it. */
	private void checkArgument(@Nullable Object argument, String text) {
		Assert.isTrue(!(text.contains("null") && elementsOf(argument).stream().anyMatch(Objects::isNull)),
				PART + " is null");
		if (argument != null) {
			this.values.check(PART, argument, text);
		}
		if (argument instanceof Set<?> set && !(set instanceof SortedSet) && set.size() > 1) {
			this.values.warn(PART + " is a Set, whose text depends on its order. Use a sorted one");
		}
	}

	private final class Operand extends SpelNodeImpl {

		private final boolean nested;

		Operand(SpelNodeImpl operand, boolean nested) {
			super(operand.getStartPosition(), operand.getEndPosition(), operand);
			this.nested = nested;
		}

		@Override
		public TypedValue getValueInternal(ExpressionState state) {
			TypedValue value = this.children[0].getValueInternal(state);
			checkOperand(value.getValue(), this.nested);
			return value;
		}

		@Override
		public String toStringAST() {
			return this.children[0].toStringAST();
		}

	}

}
