package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.internal.jobs.scheduling.JobRules;
import dev.distlock.internal.jobs.scheduling.LockedMethods;
import dev.distlock.internal.options.LockPlan;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.util.ClassUtils;

/** Runs an annotated method under its lock. */
public final class LockInterceptor implements MethodInterceptor, LockedMethods {

	private final Map<MethodClassKey, LockOperation> operations = new ConcurrentHashMap<>();

	/** Other beans are looked up on first use, since advice is created before them. */
	private final ConfigurableListableBeanFactory beans;

	final AdviceMode mode;

	public LockInterceptor(ConfigurableListableBeanFactory beans, AdviceMode mode) {
		this.mode = mode;
		this.beans = beans;
	}

	@Override
	public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
		Class<?> type = AopUtils.getTargetClass(Objects.requireNonNull(invocation.getThis()));
		return operation(invocation.getMethod(), type, true).run(new Proxied((ProxyMethodInvocation) invocation));
	}

	@Override
	public boolean isJob(Method method) {
		return JobRules.isJob(method, Declaration.locksOn(method));
	}

	@Override
	public boolean catchesUp(Method job) {
		return Declaration.locksOn(job).stream().anyMatch(DistributedLock::catchUp);
	}

	@Override
	public LockPlan planOf(Method method, Object bean) {
		Object target = AopProxyUtils.getSingletonTarget(bean);
		return (target != null) ? planOf(method, target) : operation(method, bean.getClass(), false).planOfJob(bean);
	}

	/**
	 * @param virtual whether an override of the method runs in its place
	 */
	LockOperation operation(Method method, Class<?> type, boolean virtual) {
		MethodClassKey key = new MethodClassKey(method, type);
		LockOperation operation = this.operations.get(key);
		if (operation == null) {
			// Not computeIfAbsent: this may create beans, which may call locked methods.
			Class<?> owner = ClassUtils.getUserClass(type);
			operation = parse(virtual ? AopUtils.getMostSpecificMethod(method, owner) : method, owner);
			this.operations.put(key, operation);
		}
		return operation;
	}

	/** Bypasses the cache, where an overridden method must not replace its override. */
	LockOperation parse(Method method, Class<?> owner) {
		return new LockOperation(method, owner, this.beans, this.mode);
	}

	/** Returns the proxy around a woven singleton, if other advice has given it one. */
	@Nullable Object proxyOf(Object target) {
		return Stream.of(this.beans.getSingletonNames())
			.map(this.beans::getSingleton)
			.filter((bean) -> bean instanceof Advised && AopProxyUtils.getSingletonTarget(bean) == target)
			.findFirst()
			.orElse(null);
	}

	private record Proxied(ProxyMethodInvocation invocation) implements Invocation {

		@Override
		public @Nullable Object target() {
			return this.invocation.getThis();
		}

		@Override
		public Object proxy() {
			return this.invocation.getProxy();
		}

		@Override
		public @Nullable Object[] arguments() {
			return this.invocation.getArguments();
		}

		@Override
		public @Nullable Object proceed() throws Throwable {
			return this.invocation.proceed();
		}

		/**
		 * Runs a copy, since an invocation that has proceeded once would skip the inner
		 * advice. Aspects expect to find the copy in their thread, so it is exposed.
		 */
		@Override
		public @Nullable Object proceedLater() throws Throwable {
			return ExposeInvocationInterceptor.INSTANCE.invoke(this.invocation.invocableClone());
		}

	}

}
