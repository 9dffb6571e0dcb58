package dev.distlock.internal.aop.expression;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Refuses at start-up a key whose declared types show that {@link KeyValues} would refuse
 * each call. A declared {@code BigDecimal} or {@code Map} passes, since some of their
 * values are sound.
 */
final class KeyTypes {

	/** The depth is limited because a record can hold its own type. */
	private static final int MAX_DEPTH = 4;

	private KeyTypes() {
	}

	static void check(SpelNode key, Parameters parameters) {
		if (key instanceof InlineList || key instanceof Ternary) {
			children(key).skip((key instanceof Ternary) ? 1 : 0).forEach((child) -> check(child, parameters));
		}
		else if (key instanceof OpPlus) {
			checkOperands(key, parameters);
		}
		else {
			checkWhole(typeOf(key, parameters), 0);
		}
	}

	private static void checkOperands(SpelNode sum, Parameters parameters) {
		children(sum).forEach((operand) -> {
			ResolvableType type = typeOf(operand, parameters);
			if (operand instanceof OpPlus) {
				checkOperands(operand, parameters);
			}
			Assert.isTrue(!type.isArray() && !Collection.class.isAssignableFrom(type.toClass()),
					KeyValues.JOINED_COLLECTION);
			checkPrinted(KeyValues.PART, type, 0);
		});
	}

	/** Each element of a collection is a key of its own. */
	private static void checkWhole(ResolvableType type, int depth) {
		Class<?> raw = type.toClass();
		Assert.isTrue(raw != byte[].class && raw != char[].class, KeyValues.BYTES);
		ResolvableType element = type.isArray() ? type.getComponentType() : elementOf(type);
		if (element == null) {
			// A Kotlin value class is unwrapped when it is a plain argument, so it is
			// wrong only inside a collection.
			KeyValues.refuse(KeyValues.WHOLE, (depth > 0) ? KeyValues.valueClassHazard(raw) : null);
			checkPrinted(KeyValues.WHOLE, type, 0);
		}
		else if (depth < MAX_DEPTH) {
			checkWhole(element, depth + 1);
		}
	}

	private static void checkPrinted(String what, ResolvableType type, int depth) {
		Class<?> raw = type.toClass();
		KeyValues.refuse(what, KeyValues.hazardOfAll(raw));
		ResolvableType element = elementOf(type);
		if (depth < MAX_DEPTH && element != null) {
			checkPrinted(what, element, depth + 1);
		}
		else if (depth < MAX_DEPTH && ValueParts.hasGeneratedText(raw)) {
			for (RecordComponent component : raw.getRecordComponents()) {
				checkPrinted(what, ResolvableType.forType(component.getGenericType(), type), depth + 1);
			}
		}
	}

	private static @Nullable ResolvableType elementOf(ResolvableType type) {
		if (Collection.class.isAssignableFrom(type.toClass())) {
			return type.asCollection().getGeneric();
		}
		return (type.toClass() == Optional.class) ? type.getGeneric() : null;
	}

	/** Returns the type of an argument or of its property, and otherwise NONE. */
	private static ResolvableType typeOf(SpelNode node, Parameters parameters) {
		if (node instanceof CompoundExpression) {
			ResolvableType type = typeOf(node.getChild(0), parameters);
			for (SpelNode step : children(node).skip(1).toList()) {
				Method getter = (step instanceof PropertyOrFieldReference property)
						? getterOf(type.toClass(), property.getName()) : null;
				type = (getter != null) ? ResolvableType.forType(getter.getGenericReturnType(), type)
						: ResolvableType.NONE;
			}
			return type;
		}
		Integer position = (node instanceof VariableReference) ? parameters.positionOf(node.toStringAST()) : null;
		return (position != null) ? ResolvableType.forMethodParameter(parameters.method, position)
				: ResolvableType.NONE;
	}

	private static @Nullable Method getterOf(Class<?> type, String property) {
		String name = type.isRecord() ? property : "get" + StringUtils.capitalize(property);
		return ClassUtils.getMethodIfAvailable(type, name, new Class<?>[0]);
	}

	private static Stream<SpelNode> children(SpelNode node) {
		return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild);
	}

}
