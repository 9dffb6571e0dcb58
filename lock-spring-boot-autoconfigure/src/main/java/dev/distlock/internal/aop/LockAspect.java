package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;

import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.DeclarePrecedence;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * The interceptor as an aspect for the AspectJ weaver. A class loader has one, so it
 * serves the application context that started last.
 */
@Aspect
@DeclarePrecedence("org.springframework.scheduling.aspectj..*, org.springframework.security..*, dev.distlock.internal.aop.LockAspect, *")
public final class LockAspect {

	private static final LockAspect INSTANCE = new LockAspect();

	/** Newest first. */
	private final Deque<LockInterceptor> interceptors = new ConcurrentLinkedDeque<>();

	/** The contexts that lock through proxies, for which woven methods just proceed. */
	private final AtomicInteger proxying = new AtomicInteger();

	private LockAspect() {
	}

	/** Woven code calls this, which the AspectJ compiler would have generated. */
	public static LockAspect aspectOf() {
		return INSTANCE;
	}

	/** Registers an application context, and returns the action that removes it again. */
	static Runnable serve(LockInterceptor interceptor, AdviceMode mode) {
		if (mode == AdviceMode.PROXY) {
			INSTANCE.proxying.incrementAndGet();
			return INSTANCE.proxying::decrementAndGet;
		}
		INSTANCE.interceptors.push(interceptor);
		return () -> INSTANCE.interceptors.remove(interceptor);
	}

	@Around("execution(!synthetic * *(..)) && (execution(@dev.distlock.DistributedLock * *(..))"
			+ " || execution(@(@dev.distlock.DistributedLock *) * *(..))"
			+ " || execution(@dev.distlock.DistributedLock.List * *(..))"
			+ " || execution(@(@dev.distlock.DistributedLock.List *) * *(..)))")
	public @Nullable Object lock(ProceedingJoinPoint point) throws Throwable {
		return run(point);
	}

	/** Public, since the weaver may copy the advice into the woven class. */
	public @Nullable Object run(ProceedingJoinPoint point) throws Throwable {
		Method method = ((MethodSignature) point.getSignature()).getMethod();
		LockInterceptor interceptor = this.interceptors.peek();
		if (interceptor == null) {
			Assert.state(this.proxying.get() > 0,
					() -> "@DistributedLock on " + ClassUtils.getQualifiedMethodName(method)
							+ " cannot be locked: no application context is running");
			return point.proceed();
		}
		Class<?> type = (point.getTarget() != null) ? point.getTarget().getClass() : method.getDeclaringClass();
		return interceptor.operation(method, type, false).run(new Woven(point, interceptor));
	}

	private record Woven(ProceedingJoinPoint point, LockInterceptor interceptor) implements Invocation {

		@Override
		public @Nullable Object proxy() {
			Object target = target();
			return (target != null) ? this.interceptor.proxyOf(target) : null;
		}

		@Override
		public @Nullable Object target() {
			return this.point.getTarget();
		}

		@Override
		public @Nullable Object[] arguments() {
			return this.point.getArgs();
		}

		@Override
		public @Nullable Object proceed() throws Throwable {
			return this.point.proceed();
		}

	}

}
