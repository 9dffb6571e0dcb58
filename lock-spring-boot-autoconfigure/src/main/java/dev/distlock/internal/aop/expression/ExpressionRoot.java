package dev.distlock.internal.aop.expression;

import java.lang.reflect.Method;
import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * What an expression knows as {@code #root}, under the names of Spring's cache
 * annotations.
 *
 * @param target null for a static method
 */
@SuppressWarnings("ArrayRecordComponent")
public record ExpressionRoot(Method method, @Nullable Object target, Class<?> targetClass, @Nullable Object[] args) {

	static final List<String> PROPERTIES = List.of("methodName", "method", "target", "targetClass", "args");

	public String methodName() {
		return this.method.getName();
	}

}
