package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.List;

import org.jspecify.annotations.Nullable;

import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AdvisedSupport;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;

/**
 * Calls a fallback through its advice. Not through the proxy, which cannot reach a
 * private one, and would repeat advice that already surrounds this call, such as a
 * class's {@code @Async}.
 */
final class FallbackInvocation extends ReflectiveMethodInvocation {

	private FallbackInvocation(Object proxy, Object target, Method method, @Nullable Object[] arguments,
			List<Object> chain) {
		super(proxy, target, method, arguments, AopUtils.getTargetClass(target), chain);
	}

	static @Nullable Object run(Invocation call, Method locked, Method fallback, @Nullable Object[] arguments)
			throws Throwable {
		Object target = call.target();
		if (target == null || !(call.proxy() instanceof Advised proxy)) {
			return AopUtils.invokeJoinpointUsingReflection(target, fallback, arguments);
		}
		Class<?> type = AopUtils.getTargetClass(target);
		AdvisedSupport remaining = new AdvisedSupport();
		remaining.addAdvisor(ExposeInvocationInterceptor.ADVISOR);
		boolean outside = true;
		for (Advisor advisor : proxy.getAdvisors()) {
			if (advisor instanceof PointcutAdvisor lock && lock.getPointcut() instanceof LockPointcut) {
				outside = false;
			}
			else if (advisor instanceof PointcutAdvisor advice
					&& !(outside && advice.getPointcut().getMethodMatcher().matches(locked, type))) {
				remaining.addAdvisor(advisor);
			}
		}
		return new FallbackInvocation(proxy, target, fallback, arguments,
				remaining.getInterceptorsAndDynamicInterceptionAdvice(fallback, type))
			.proceed();
	}

}
