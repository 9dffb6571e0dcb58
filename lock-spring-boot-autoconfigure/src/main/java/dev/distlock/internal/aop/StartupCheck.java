package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.target.EmptyTargetSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Stops the start if any annotated method is wrong, or would run without its lock. A bean
 * that Spring creates later is refused then.
 */
public final class StartupCheck implements SmartInstantiationAwareBeanPostProcessor, PriorityOrdered,
		SmartInitializingSingleton, DisposableBean {

	/** The bean of Spring's test framework that is there if a test replaces beans. */
	private static final String TEST_OVERRIDES = "org.springframework.test.context.bean.override.internalBeanOverrideRegistry";

	private static final String TOO_EARLY = "its bean has no proxy. Usually it was created before proxies were set up, as or for a post-processor. Keep the method in an ordinary bean, and inject that with @Lazy or an ObjectProvider";

	private static final String INSTANCE = "its bean was registered as an instance, so it has no proxy. Declare it with @Bean or registerBean";

	private static final String HIDDEN = "its bean is a JDK proxy of your own, which hides the annotation. Put the annotation on the interface's method";

	private final Map<Class<?>, LockedClass> classes = new ConcurrentHashMap<>();

	private final Set<Shape> checked = ConcurrentHashMap.newKeySet();

	/**
	 * The beans to check at the end of the start, since their checks need other beans.
	 */
	private final Set<Shape> waiting = ConcurrentHashMap.newKeySet();

	private final ConfigurableListableBeanFactory beans;

	private final LockInterceptor interceptor;

	private final AdviceMode mode;

	private final Runnable stopServing;

	private volatile boolean started;

	public StartupCheck(ConfigurableListableBeanFactory beans, LockInterceptor interceptor) {
		this.beans = beans;
		this.interceptor = interceptor;
		this.mode = interceptor.mode;
		this.stopServing = LockAspect.serve(interceptor, this.mode);
	}

	/** Refuses a locked callback before Spring can call it. */
	@Override
	public boolean postProcessAfterInstantiation(Object bean, String name) {
		LockedClass locked = classOf(bean.getClass());
		if (this.mode == AdviceMode.PROXY) {
			locked.refuse((method) -> LifecycleChecks.ofDefinition(method, bean, this.beans.containsBeanDefinition(name)
					? (AbstractBeanDefinition) this.beans.getMergedBeanDefinition(name) : new RootBeanDefinition()));
		}
		return true;
	}

	@Override
	public Object getEarlyBeanReference(Object bean, String name) {
		if (this.mode == AdviceMode.PROXY) {
			classOf(AopUtils.getTargetClass(bean)).refuse(LifecycleChecks::inCircle);
		}
		return bean;
	}

	/** Returns a post-processor with no order, which runs last and so sees each proxy. */
	public BeanPostProcessor afterProxying() {
		return new SmartInstantiationAwareBeanPostProcessor() {

			@Override
			public Object getEarlyBeanReference(Object bean, String name) {
				return postProcessAfterInitialization(bean, name);
			}

			@Override
			public Object postProcessAfterInitialization(Object bean, String name) {
				if (StartupCheck.this.started) {
					check(Shape.of(bean));
				}
				else {
					StartupCheck.this.waiting.add(Shape.of(bean));
				}
				return bean;
			}

		};
	}

	@Override
	public void afterSingletonsInstantiated() {
		// Check lazy and scoped beans now too, if their definitions name a class.
		for (String name : this.beans.getBeanDefinitionNames()) {
			if (!this.beans.containsSingleton(name)) {
				classOf(declaredType(name)).checkLocks(this.interceptor);
			}
		}
		this.waiting.forEach(this::check);
		// Those checks may have created further beans, so go through the set again.
		this.started = true;
		this.waiting.forEach(this::check);
		this.waiting.clear();
		for (String name : this.beans.getSingletonNames()) {
			Object bean = this.beans.getSingleton(name);
			if (bean != null) {
				checkSingleton(bean, name);
			}
		}
	}

	/** No post-processor has seen a singleton that came too early, or as an instance. */
	private void checkSingleton(Object bean, String name) {
		Shape shape = Shape.of(bean);
		if (!shape.advised()) {
			Method method = Stream.of(shape.type(), shape.implementation())
				.flatMap((type) -> Declaration.methodsOf(ClassUtils.getUserClass(type)).stream())
				.findFirst()
				.orElse(null);
			boolean defined = this.beans.containsBeanDefinition(name);
			if (method == null || isMock(bean) || (defined && this.beans.containsBean(TEST_OVERRIDES))) {
				return;
			}
			if (this.mode == AdviceMode.PROXY) {
				throw LockedClass.refusal(method, defined ? TOO_EARLY : INSTANCE);
			}
		}
		check(shape);
	}

	private static boolean isMock(Object bean) {
		ClassLoader loader = bean.getClass().getClassLoader();
		if (!ClassUtils.isPresent("org.mockito.Mockito", loader)) {
			return false;
		}
		Class<?> mockito = ClassUtils.resolveClassName("org.mockito.Mockito", loader);
		Method details = ClassUtils.getMethod(mockito, "mockingDetails", Object.class);
		return Boolean.TRUE.equals(ReflectionUtils.invokeMethod(ClassUtils.getMethod(details.getReturnType(), "isMock"),
				ReflectionUtils.invokeMethod(details, null, bean)));
	}

	private void check(Shape shape) {
		if (!this.checked.contains(shape)) {
			LockedClass locked = classOf(shape.type());
			locked.checkLocks(this.interceptor);
			if (shape.jdkProxy() != null) {
				locked.checkJdkProxy(shape.jdkProxy());
			}
			if (this.mode == AdviceMode.PROXY && !shape.advised() && shape.implementation() != shape.type()) {
				classOf(shape.implementation()).refuse((method) -> HIDDEN);
			}
			this.checked.add(shape);
		}
	}

	/** Names some of what needs a lock, for an error message. */
	public String lockedMethodNames() {
		List<String> names = Stream.of(this.beans.getBeanDefinitionNames())
			.flatMap((name) -> Declaration.methodsOf(ClassUtils.getUserClass(declaredType(name))).stream())
			.map(ClassUtils::getQualifiedMethodName)
			.limit(5)
			.toList();
		return names.isEmpty() ? "LockTemplate" : "@DistributedLock on " + String.join(", ", names);
	}

	private Class<?> declaredType(String name) {
		Class<?> type = this.beans.getBeanDefinition(name).isAbstract() ? null : this.beans.getType(name, false);
		return (type != null && !type.isInterface()) ? type : Object.class;
	}

	private LockedClass classOf(Class<?> type) {
		return this.classes.computeIfAbsent(ClassUtils.getUserClass(type),
				(owner) -> new LockedClass(owner, this.mode));
	}

	@Override
	public int getOrder() {
		return LOWEST_PRECEDENCE;
	}

	@Override
	public void destroy() {
		this.stopServing.run();
	}

	/**
	 * What the checks need to know of a finished bean.
	 *
	 * @param type the class whose annotations count
	 * @param implementation differs from the type behind a JDK proxy that came with the
	 * bean
	 * @param advised whether a proxy with the lock's advice surrounds it
	 * @param jdkProxy the class of that proxy, unless it is a subclass
	 */
	private record Shape(Class<?> type, Class<?> implementation, boolean advised, @Nullable Class<?> jdkProxy) {

		static Shape of(Object bean) {
			for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(layer)) {
				Object target = AopProxyUtils.getSingletonTarget(layer);
				if (target == null && !(proxy.getTargetSource() instanceof EmptyTargetSource)) {
					// A scoped proxy, whose targets are checked as beans of their own.
					return new Shape(Object.class, Object.class, false, null);
				}
				if (target != null && Stream.of(proxy.getAdvisors())
					.anyMatch((advisor) -> advisor.getAdvice() instanceof LockInterceptor)) {
					return new Shape(typeOf(target), AopUtils.getTargetClass(target), true,
							AopUtils.isJdkDynamicProxy(layer) ? layer.getClass() : null);
				}
			}
			return new Shape(typeOf(bean), AopUtils.getTargetClass(bean), false, null);
		}

		/** A repository or a client has its methods only on its interfaces. */
		private static Class<?> typeOf(Object bean) {
			return Proxy.isProxyClass(bean.getClass()) ? bean.getClass() : AopUtils.getTargetClass(bean);
		}

	}

}
