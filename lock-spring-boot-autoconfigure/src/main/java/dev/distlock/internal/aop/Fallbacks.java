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
import dev.distlock.internal.aop.expression.Parameters;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AdvisedSupport;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/** The methods that may run in place of one whose lock was not acquired. */
final class Fallbacks {

	private static final List<Class<?>> FAILURES = List.of(LockBusyException.class, LockUnavailableException.class,
			LockInterruptedException.class);

	/** Each overload, by the type of exception that it accepts. */
	private final Map<Class<?>, Method> overloads = new HashMap<>();

	/** Where the exception goes: last, but before a suspend function's continuation. */
	private final int position;

	private final Method locked;

	Fallbacks(String name, Method locked, Class<?> owner) {
		this.locked = locked;
		this.position = Parameters.countOf(locked);
		if (name.isEmpty()) {
			return;
		}
		for (Method method : ReflectionUtils.getUniqueDeclaredMethods(owner,
				ReflectionUtils.USER_DECLARED_METHODS.and((it) -> it.getName().equals(name)))) {
			List<Class<?>> parameters = new ArrayList<>(List.of(method.getParameterTypes()));
			boolean takesFailure = parameters.size() == locked.getParameterCount() + 1;
			Class<?> accepted = takesFailure ? parameters.remove(this.position) : LockBusyException.class;
			if (parameters.equals(List.of(locked.getParameterTypes())) && Throwable.class.isAssignableFrom(accepted)) {
				check(method, locked, owner);
				this.overloads.merge(accepted, method, (other, same) -> takesFailure ? method : other);
			}
		}
		Assert.isTrue(FAILURES.stream().anyMatch(this::handle), () -> "there is no fallback method '" + name
				+ "' with the same parameters, "
				+ "and optionally a last one of type LockBusyException, LockUnavailableException or LockException");
	}

	private static void check(Method method, Method locked, Class<?> owner) {
		ResolvableType expected = ResolvableType.forMethodReturnType(locked, owner);
		Assert.isTrue(expected.isAssignableFromResolvedPart(ResolvableType.forMethodReturnType(method, owner)),
				() -> "its fallback must return " + expected);
		Assert.isTrue(!Declaration.isOn(method),
				"its fallback cannot have a @DistributedLock. Have it call a locked method of another bean");
		Assert.isTrue(Modifier.isStatic(method.getModifiers()) || !Modifier.isStatic(locked.getModifiers()),
				"its fallback must be static too");
	}

	boolean handle(Class<?> failure) {
		return FAILURES.contains(failure) && mostSpecific(failure) != null;
	}

	private @Nullable Method mostSpecific(@Nullable Class<?> failure) {
		return (failure != null) ? this.overloads.getOrDefault(failure, mostSpecific(failure.getSuperclass())) : null;
	}

	/**
	 * Calls the fallback for a failure that these {@link #handle}. The call passes the
	 * fallback's advice but not the proxy, which cannot reach a private method.
	 */
	@Nullable Object run(Throwable failure, Invocation call) throws Throwable {
		Method fallback = Objects.requireNonNull(mostSpecific(failure.getClass()));
		List<@Nullable Object> arguments = new ArrayList<>(Arrays.asList(call.arguments()));
		if (fallback.getParameterCount() > arguments.size()) {
			arguments.add(this.position, failure);
		}
		Object target = call.target();
		if (target == null || !(call.proxy() instanceof Advised proxy)) {
			return AopUtils.invokeJoinpointUsingReflection(target, fallback, arguments.toArray());
		}
		Class<?> type = AopUtils.getTargetClass(target);
		List<Object> chain = remainingAdvice(proxy, type).getInterceptorsAndDynamicInterceptionAdvice(fallback, type);
		// A subclass, since the constructor is protected.
		return new ReflectiveMethodInvocation(proxy, target, fallback, arguments.toArray(), type, chain) {
		}.proceed();
	}

	/** Leaves out advice that surrounds this call already, such as a class's Async. */
	private AdvisedSupport remainingAdvice(Advised proxy, Class<?> type) {
		AdvisedSupport remaining = new AdvisedSupport();
		remaining.addAdvisor(ExposeInvocationInterceptor.ADVISOR);
		boolean outsideLock = true;
		for (Advisor advisor : proxy.getAdvisors()) {
			if (advisor instanceof PointcutAdvisor lock && lock.getPointcut() instanceof LockPointcut) {
				outsideLock = false;
			}
			else if (advisor instanceof PointcutAdvisor advice
					&& !(outsideLock && advice.getPointcut().getMethodMatcher().matches(this.locked, type))) {
				remaining.addAdvisor(advisor);
			}
		}
		return remaining;
	}

}
