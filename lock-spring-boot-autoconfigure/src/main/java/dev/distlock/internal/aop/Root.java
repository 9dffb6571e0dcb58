package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;

import org.jspecify.annotations.Nullable;

import org.springframework.core.KotlinDetector;

/**
 * What an expression knows as {@code #root}, under the names of Spring's cache
 * annotations.
 *
 * @param target null for a static method
 */
@SuppressWarnings("ArrayRecordComponent")
record Root(Method method, @Nullable Object target, Class<?> targetClass, @Nullable Object[] args) {

	static final List<String> PROPERTIES = List.of("methodName", "method", "target", "targetClass", "args");

	static Root of(Method method, Class<?> owner, Invocation call) {
		@Nullable Object[] arguments = call.arguments();
		// A suspend function's continuation is not the caller's argument.
		return new Root(method, call.target(), owner, KotlinDetector.isSuspendingFunction(method)
				? Arrays.copyOf(arguments, arguments.length - 1) : arguments);
	}

	public String methodName() {
		return this.method.getName();
	}

}
