package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.internal.template.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Stops the start if any annotated method is wrong, or would run without its lock. */
public final class StartupCheck
		implements BeanPostProcessor, PriorityOrdered, SmartInitializingSingleton, DisposableBean {

	private final Map<Class<?>, Set<Method>> lockedMethods = new ConcurrentHashMap<>();

	/** Not those registered as instances, such as a test's mocks. */
	private final Map<String, Class<?>> created = new ConcurrentHashMap<>();

	private final ConfigurableListableBeanFactory beans;

	private final LockInterceptor interceptor;

	private final AdviceMode mode;

	private final Runnable stopServing;

	public StartupCheck(ConfigurableListableBeanFactory beans, LockInterceptor interceptor, AdviceMode mode) {
		this.beans = beans;
		this.interceptor = interceptor;
		this.mode = mode;
		this.stopServing = LockAspect.serve(interceptor, mode);
	}

	@Override
	public Object postProcessAfterInitialization(Object bean, String name) {
		// A repository or a client has its methods only on its interfaces.
		Class<?> type = Proxy.isProxyClass(bean.getClass()) ? bean.getClass() : AopUtils.getTargetClass(bean);
		if (!lockedMethodsOf(type).isEmpty() && !(bean instanceof FactoryBean)) {
			this.created.put(name, type);
		}
		return bean;
	}

	@Override
	public void afterSingletonsInstantiated() {
		// Lazy and scoped beans too, as far as their definitions tell.
		for (String name : this.beans.getBeanDefinitionNames()) {
			if (!this.beans.containsSingleton(name)) {
				checkOperations(declaredType(name));
			}
		}
		this.created.forEach((name, type) -> {
			checkOperations(type);
			Object singleton = this.beans.getSingleton(name);
			if (this.mode == AdviceMode.PROXY && singleton != null && !(singleton instanceof FactoryBean)) {
				lockedMethodsOf(type).forEach((method) -> checkProxy(singleton, method, type));
			}
		});
	}

	/** Names some of what needs a lock, for an error message. */
	public String lockedMethodNames() {
		List<String> names = Stream.of(this.beans.getBeanDefinitionNames())
			.map(this::declaredType)
			.flatMap((type) -> lockedMethodsOf(type).stream())
			.map(ClassUtils::getQualifiedMethodName)
			.limit(5)
			.toList();
		return names.isEmpty() ? "LockTemplate" : "@DistributedLock on " + String.join(", ", names);
	}

	private Class<?> declaredType(String name) {
		Class<?> type = this.beans.getBeanDefinition(name).isAbstract() ? null : this.beans.getType(name, false);
		return (type != null && !type.isInterface()) ? type : Object.class;
	}

	private void checkOperations(Class<?> type) {
		lockedMethodsOf(type).forEach((method) -> this.interceptor.operation(method, type, false));
	}

	private Set<Method> lockedMethodsOf(Class<?> type) {
		return this.lockedMethods.computeIfAbsent(ClassUtils.getUserClass(type), (owner) -> {
			Set<Method> methods = annotatedMethodsOf(owner);
			methods.forEach((method) -> refuse(method, this.mode.obstacle(method, owner)));
			return methods;
		});
	}

	static Set<Method> annotatedMethodsOf(Class<?> type) {
		return AnnotationUtils.isCandidateClass(type, DistributedLock.class) ? MethodIntrospector.selectMethods(type,
				(ReflectionUtils.MethodFilter) (method) -> AnnotatedElementUtils.hasAnnotation(method,
						DistributedLock.class))
				: Set.of();
	}

	private void checkProxy(Object bean, Method method, Class<?> type) {
		if (!isAdvised(bean)) {
			refuse(method, "its bean was created before proxies were set up, usually for a BeanPostProcessor. "
					+ "Inject it there with @Lazy or an ObjectProvider");
		}
		if (AopUtils.isJdkDynamicProxy(bean) && !Proxy.isProxyClass(type) && Stream.of(bean.getClass().getMethods())
			.noneMatch((exposed) -> AopUtils.getMostSpecificMethod(exposed, type).equals(method))) {
			refuse(method, "a JDK proxy reaches only an interface's methods. Declare it in an interface, "
					+ "or set spring.aop.proxy-target-class=true");
		}
	}

	private boolean isAdvised(@Nullable Object bean) {
		return bean instanceof Advised proxy
				&& (proxy.indexOf(this.interceptor) >= 0 || isAdvised(AopProxyUtils.getSingletonTarget(bean)));
	}

	private static void refuse(Method method, @Nullable String reason) {
		if (reason != null) {
			throw new Misconfiguration(
					"@DistributedLock on " + ClassUtils.getQualifiedMethodName(method) + ": " + reason, null);
		}
	}

	@Override
	public int getOrder() {
		return LOWEST_PRECEDENCE;
	}

	@Override
	public void destroy() {
		this.stopServing.run();
	}

}
