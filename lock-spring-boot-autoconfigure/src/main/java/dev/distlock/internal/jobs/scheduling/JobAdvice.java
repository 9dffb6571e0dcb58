package dev.distlock.internal.jobs.scheduling;

import java.lang.reflect.Method;
import java.util.stream.Stream;

import dev.distlock.internal.jobs.MethodCall;
import dev.distlock.internal.jobs.ScheduledCall;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;

/**
 * The advice that a job's proxy gets, outside all other advice but {@code @Async}. It
 * takes the scheduled call to the executor's thread, and sees the result of the last
 * retry.
 */
final class JobAdvice {

	private static final String CALL = ScheduledCall.class.getName();

	private JobAdvice() {
	}

	/** Returns whether the method is asynchronous. A woven bean may have no proxy. */
	static boolean addTo(Object bean, Method method) {
		for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(layer)) {
			for (Advisor advisor : proxy.getAdvisors()) {
				if (advisor.getAdvice() instanceof AsyncExecutionInterceptor && advisor instanceof PointcutAdvisor async
						&& async.getPointcut().getMethodMatcher().matches(method, AopUtils.getTargetClass(proxy))) {
					add(proxy, proxy.indexOf(advisor) + 1, method, new Follow(method));
					add(proxy, proxy.indexOf(advisor), method, new Carry(method));
					return true;
				}
			}
		}
		if (bean instanceof Advised proxy) {
			add(proxy, 0, method, new Follow(method));
		}
		return false;
	}

	private static void add(Advised proxy, int position, Method job, MethodInterceptor advice) {
		// A method with several schedules comes here for each of them.
		if (Stream.of(proxy.getAdvisors()).noneMatch((advisor) -> advice.equals(advisor.getAdvice()))) {
			proxy.addAdvisor(position, new StaticMethodMatcherPointcutAdvisor(advice) {

				@Override
				public boolean matches(Method method, Class<?> type) {
					return AopUtils.getMostSpecificMethod(method, type).equals(job);
				}

			});
		}
	}

	/**
	 * Runs just before {@code @Async}, whose executor goes on with the same invocation.
	 */
	private record Carry(Method job) implements MethodInterceptor {

		@Override
		public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
			ScheduledCall call = ScheduledCall.of(this.job);
			if (call != null && call.isQueued()) {
				((ProxyMethodInvocation) invocation).setUserAttribute(CALL, call);
			}
			return invocation.proceed();
		}

	}

	private record Follow(Method job) implements MethodInterceptor {

		@Override
		public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
			ProxyMethodInvocation proxied = (ProxyMethodInvocation) invocation;
			// A copy, since a publisher's method proceeds once for each tick.
			MethodCall<Throwable> followed = () -> JobResults.follow(this.job,
					() -> proxied.invocableClone().proceed());
			return (proxied.getUserAttribute(CALL) instanceof ScheduledCall call) ? call.claimAndCall(followed)
					: followed.run();
		}

	}

}
