package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.internal.aop.bytecode.SelfCall;
import dev.distlock.internal.aop.bytecode.SelfCalls;
import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.support.AopUtils;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/** A class's locked methods, and the checks that hold for every bean of it. */
final class LockedClass {

	private final Class<?> type;

	private final Set<Method> methods;

	private final List<SelfCall> selfCalls;

	/**
	 * Makes the checks that need no other bean. These come early enough to refuse a
	 * callback before Spring calls it.
	 */
	LockedClass(Class<?> type, AdviceMode mode) {
		ProxyChecks.checkOnlyOnMethods(type);
		this.type = type;
		this.methods = Declaration.methodsOf(type);
		refuse((method) -> ProxyChecks.of(method, type, mode));
		this.selfCalls = (mode == AdviceMode.PROXY && !this.methods.isEmpty()) ? findSelfCalls() : List.of();
		refuseSelfCalls((call) -> call.holder() == null && !call.finalCaller());
	}

	private List<SelfCall> findSelfCalls() {
		Set<String> fallbacks = this.methods.stream()
			.flatMap((method) -> Declaration.on(method).stream())
			.map((declaration) -> declaration.lock().fallback().strip())
			.collect(Collectors.toSet());
		return new SelfCalls(this.type, Declaration::isOn, PendingTypes::include)
			.find((method) -> fallbacks.contains(method.getName())
					|| LifecycleChecks.ofClass(method, this.type) != null)
			.stream()
			.filter((call) -> !isSharedBeanMethod(call.callee()))
			.toList();
	}

	/**
	 * A configuration class sends such a self-call to the bean factory, and so to the
	 * proxy.
	 */
	private boolean isSharedBeanMethod(Method method) {
		Configuration configuration = AnnotatedElementUtils.findMergedAnnotation(this.type, Configuration.class);
		return configuration != null && configuration.proxyBeanMethods()
				&& AnnotatedElementUtils.hasAnnotation(method, Bean.class);
	}

	/** Checks the annotations, which needs the settings and may create beans. */
	void checkLocks(LockInterceptor interceptor) {
		this.methods.forEach((method) -> interceptor.operation(method, this.type, false));
		refuseSelfCalls((call) -> !call.finalCaller() && !isCovered(call, interceptor));
	}

	/** Whether the caller's locks provably do all that those of the callee would. */
	private boolean isCovered(SelfCall call, LockInterceptor interceptor) {
		if (call.holder() == null) {
			return false;
		}
		List<DeclaredLock> held = interceptor.parse(call.holder(), this.type).locks();
		return interceptor.parse(call.callee(), this.type)
			.locks()
			.stream()
			.allMatch((needed) -> needed.isCoveredBy(held, call.arguments()));
	}

	/**
	 * A JDK proxy has only its interfaces' methods. Unlike a class proxy, it sends a
	 * final method to the bare bean, so that method's self-calls take no lock.
	 */
	void checkJdkProxy(Class<?> proxy) {
		refuse((method) -> (Proxy.isProxyClass(this.type) || Stream.of(proxy.getMethods())
			.anyMatch((exposed) -> AopUtils.getMostSpecificMethod(exposed, this.type).equals(method))) ? null
					: "a JDK proxy reaches only an interface's methods. Declare it in an interface, "
							+ "or set spring.aop.proxy-target-class=true");
		refuseSelfCalls(SelfCall::finalCaller);
	}

	private void refuseSelfCalls(Predicate<SelfCall> unsound) {
		for (SelfCall call : this.selfCalls) {
			if (unsound.test(call)) {
				throw refusal(call.callee(), call.problem());
			}
		}
	}

	/** Refuses the first method for which there is a reason. */
	void refuse(Function<Method, @Nullable String> reasons) {
		for (Method method : this.methods) {
			String reason = reasons.apply(method);
			if (reason != null) {
				throw refusal(method, reason);
			}
		}
	}

	static Misconfiguration refusal(Method method, String reason) {
		return new Misconfiguration("@DistributedLock on " + ClassUtils.getQualifiedMethodName(method) + ": " + reason,
				null);
	}

}
