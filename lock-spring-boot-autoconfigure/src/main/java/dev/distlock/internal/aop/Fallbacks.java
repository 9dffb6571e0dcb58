package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockUnavailableException;
import org.jspecify.annotations.Nullable;

import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/** The methods that may run in place of one whose lock was not acquired. */
final class Fallbacks {

	private static final List<Class<?>> FAILURES = List.of(LockBusyException.class, LockUnavailableException.class,
			LockInterruptedException.class);

	private final Map<Class<?>, Method> byFailure = new HashMap<>();

	/** Where the exception goes: last, but before a suspend function's continuation. */
	private final int position;

	private final Method locked;

	Fallbacks(String name, Method locked, Class<?> type) {
		this.locked = locked;
		this.position = Parameters.countOf(locked);
		if (name.isEmpty()) {
			return;
		}
		for (Method method : ReflectionUtils.getUniqueDeclaredMethods(type,
				ReflectionUtils.USER_DECLARED_METHODS.and((it) -> it.getName().equals(name)))) {
			Class<?> accepted = acceptedBy(method, locked);
			if (accepted != null) {
				check(method, locked, type);
				FAILURES.stream()
					.filter(accepted::isAssignableFrom)
					.forEach((failure) -> this.byFailure.merge(failure, method, (a, b) -> narrower(a, b, locked)));
			}
		}
		Assert.notEmpty(this.byFailure, () -> "there is no fallback method '" + name + "' with the same parameters, "
				+ "and optionally a last one of type LockBusyException, LockUnavailableException or LockException");
	}

	/** Returns null if the parameters do not fit. */
	private @Nullable Class<?> acceptedBy(Method method, Method locked) {
		List<Class<?>> parameters = new ArrayList<>(List.of(method.getParameterTypes()));
		Class<?> accepted = (parameters.size() == locked.getParameterCount() + 1) ? parameters.remove(this.position)
				: LockBusyException.class;
		return (parameters.equals(List.of(locked.getParameterTypes())) && Throwable.class.isAssignableFrom(accepted))
				? accepted : null;
	}

	private Method narrower(Method a, Method b, Method locked) {
		Class<?> first = Objects.requireNonNull(acceptedBy(a, locked));
		Class<?> second = Objects.requireNonNull(acceptedBy(b, locked));
		if (first == second) {
			return (a.getParameterCount() > b.getParameterCount()) ? a : b;
		}
		return first.isAssignableFrom(second) ? b : a;
	}

	private static void check(Method method, Method locked, Class<?> type) {
		ResolvableType expected = ResolvableType.forMethodReturnType(locked, type);
		Assert.isTrue(expected.isAssignableFromResolvedPart(ResolvableType.forMethodReturnType(method, type)),
				() -> "its fallback must return " + expected);
		Assert.isTrue(!Declaration.isOn(method),
				"its fallback cannot have a @DistributedLock. Have it call a locked method of another bean");
		Assert.isTrue(Modifier.isStatic(method.getModifiers()) || !Modifier.isStatic(locked.getModifiers()),
				"its fallback must be static too");
	}

	boolean handle(Class<?> failure) {
		return this.byFailure.containsKey(failure);
	}

	/** Only for a failure that these {@link #handle}. */
	@Nullable Object run(Throwable failure, Invocation call) throws Throwable {
		Method method = Objects.requireNonNull(this.byFailure.get(failure.getClass()));
		List<@Nullable Object> arguments = new ArrayList<>(Arrays.asList(call.arguments()));
		if (method.getParameterCount() > arguments.size()) {
			arguments.add(this.position, failure);
		}
		return FallbackInvocation.run(call, this.locked, method, arguments.toArray());
	}

}
