package dev.distlock.internal.aop.expression;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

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
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.support.ReflectiveMethodResolver;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeConverter;
import org.springframework.util.Assert;
import org.springframework.util.ObjectUtils;

/**
 * Checks each value as an expression turns it into text, by {@code +} or by a method such
 * as {@code formatted}. The finished key would come too late: it does not tell a null
 * from the word "null", or a date from a string.
 */
final class KeyHooks implements MethodResolver {

	private static final int MAX_ELEMENTS = 1000;

	private final MethodResolver methods = new ReflectiveMethodResolver();

	private KeyHooks() {
	}

	static void install(SpelNode expression, StandardEvaluationContext context) {
		context.setMethodResolvers(new ArrayList<>(List.of(new KeyHooks())));
		context.setTypeConverter(new NumberHook());
		watchOperands(expression);
	}

	/**
	 * Wraps each operand of {@code +} in a node that checks it. SpEL has no API for this:
	 * Spring 7.1 writes "null" for a null operand without asking the type converter.
	 * Evaluating the operand again would repeat its calls, and run branches that were not
	 * taken.
	 */
	private static void watchOperands(SpelNode node) {
		for (int i = 0; i < node.getChildCount(); i++) {
			watchOperands(node.getChild(i));
		}
		if (node instanceof OpPlus) {
			SpelNodeImpl[] operands = (SpelNodeImpl[]) new DirectFieldAccessor(node).getPropertyValue("children");
			Arrays.setAll(Objects.requireNonNull(operands), (i) -> new Operand(operands[i]));
		}
	}

	private static void checkOperand(@Nullable Object operand) {
		Object value = (operand instanceof Optional<?> optional) ? optional.orElse(null) : operand;
		Assert.isTrue(value != null, KeyValues.PART + " is null");
		Assert.isTrue(!(value instanceof Collection || ObjectUtils.isArray(value)), KeyValues.JOINED_COLLECTION);
		KeyValues.check(KeyValues.PART, value, value.toString());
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
				// Objects.toString(value, text) says what to print for a null.
				parts.removeIf((part) -> part == null && target == Objects.class && types.size() == 2);
				parts.forEach((part) -> checkArgument(part, text.toString()));
			}
			else if (hashes) {
				KeyValues.checkHash(parts.isEmpty() ? receiver : parts, 0);
			}
			return result;
		};
	}

	/** A method need not print each argument, so only what its text shows is refused. */
	private static void checkArgument(@Nullable Object argument, String text) {
		List<?> elements = elementsOf(argument);
		Assert.isTrue(!(text.contains("null") && elements.stream().anyMatch(Objects::isNull)),
				KeyValues.PART + " is null");
		if (argument instanceof Set<?> set) {
			// String.join depends on the set's order without printing the set's own text.
			KeyValues.refuse(KeyValues.PART, KeyValues.hazardOf(set));
		}
		if (ObjectUtils.isArray(argument)) {
			KeyValues.checkIfShown(KeyValues.PART, argument, text);
		}
		if (argument instanceof Record && text.contains(argument.toString())) {
			KeyValues.check(KeyValues.PART, argument, text);
		}
		elements.stream()
			.filter(Objects::nonNull)
			.forEach((part) -> KeyValues.checkIfShown(KeyValues.PART, part, text));
	}

	/** Sees a number only as it becomes text, since {@code +} may also add it up. */
	private static final class NumberHook extends StandardTypeConverter {

		@Override
		public @Nullable Object convertValue(@Nullable Object value, @Nullable TypeDescriptor source,
				TypeDescriptor target) {
			if (value instanceof Number && target.getType() == String.class) {
				checkOperand(value);
			}
			return super.convertValue(value, source, target);
		}

	}

	private static final class Operand extends SpelNodeImpl {

		Operand(SpelNodeImpl operand) {
			super(operand.getStartPosition(), operand.getEndPosition(), operand);
		}

		@Override
		public TypedValue getValueInternal(ExpressionState state) {
			TypedValue value = this.children[0].getValueInternal(state);
			if (!(value.getValue() instanceof Number)) {
				checkOperand(value.getValue());
			}
			return value;
		}

		@Override
		public String toStringAST() {
			return this.children[0].toStringAST();
		}

	}

}
