package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;

/** Stops the start if any annotated method is wrong, or would run without its lock. */
public final class StartupCheck implements SmartInstantiationAwareBeanPostProcessor, PriorityOrdered,
		SmartInitializingSingleton, DisposableBean {

	private final Map<Class<?>, Set<Method>> lockedMethods = new ConcurrentHashMap<>();

	/** Not those registered as instances, such as a test's mocks. */
	private final Map<String, Class<?>> created = new ConcurrentHashMap<>();

	private final ConfigurableListableBeanFactory beans;

	private final LockInterceptor interceptor;

	private final AdviceMode mode;

	private final Bypasses bypasses;

	private final Runnable stopServing;

	public StartupCheck(ConfigurableListableBeanFactory beans, LockInterceptor interceptor) {
		this.beans = beans;
		this.interceptor = interceptor;
		this.mode = interceptor.mode;
		this.bypasses = new Bypasses(beans);
		this.stopServing = LockAspect.serve(interceptor, this.mode);
	}

	/** Before any of the bean's methods can run. */
	@Override
	public boolean postProcessAfterInstantiation(Object bean, String name) {
		Set<Method> methods = lockedMethodsOf(bean.getClass());
		if (this.mode == AdviceMode.PROXY) {
			methods.forEach((method) -> refuse(method, this.bypasses.ofCallback(method, bean, name)));
		}
		return true;
	}

	@Override
	public Object getEarlyBeanReference(Object bean, String name) {
		if (this.mode == AdviceMode.PROXY) {
			lockedMethodsOf(AopUtils.getTargetClass(bean))
				.forEach((method) -> refuse(method, Bypasses.inCircle(method)));
		}
		return bean;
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
		if (this.mode == AdviceMode.PROXY) {
			Stream.of(this.beans.getSingletonNames())
				.filter((name) -> !this.created.containsKey(name))
				.forEach(this::warnIfUnseen);
		}
	}

	/** Not refused, since a test's mock is such a bean too. */
	private void warnIfUnseen(String name) {
		Object bean = this.beans.getSingleton(name);
		if (bean != null && !isAdvised(bean)
				&& !(bean instanceof Advised proxy && !(proxy.getTargetSource() instanceof SingletonTargetSource))) {
			Class<?> type = ClassUtils.getUserClass(AopUtils.getTargetClass(bean));
			// Not lockedMethodsOf, which would refuse it.
			Objects.requireNonNullElseGet(this.lockedMethods.get(type), () -> Declaration.methodsOf(type))
				.forEach((method) -> this.bypasses.warn(method,
						"its bean has no proxy, and runs with no lock. It was registered as an instance, or created before proxies were set up. Declare it with @Bean, and inject it with @Lazy into a post-processor"));
		}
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
			Places.check(owner);
			Set<Method> methods = Declaration.methodsOf(owner);
			methods.forEach((method) -> refuse(method, Obstacles.of(method, owner, this.mode)));
			if (this.mode == AdviceMode.PROXY) {
				SelfCalls.find(owner, methods, (caller, method) -> this.bypasses.warn(method, "the call from " + caller
						+ " in the same bean passes no proxy, and takes no lock. Move it to another bean, use LockTemplate, or set distributed-lock.advice-mode=aspectj"));
			}
			return methods;
		});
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
