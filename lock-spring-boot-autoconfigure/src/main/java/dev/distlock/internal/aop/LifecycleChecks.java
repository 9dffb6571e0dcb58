package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.Aware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.context.event.EventListener;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.StringUtils;

/** The ways in which Spring itself calls a method without its bean's proxy. */
final class LifecycleChecks {

	private static final String LIFECYCLE = "Spring calls a lifecycle method without the proxy. Use LockTemplate in it, or do the work on ApplicationReadyEvent";

	private static final List<String> INJECTION = List.of(Autowired.class.getName(), Value.class.getName(),
			"jakarta.inject.Inject", "jakarta.annotation.Resource", "jakarta.persistence.PersistenceContext",
			"jakarta.persistence.PersistenceUnit");

	private static final String CREATION = "Spring calls it without the proxy while it creates the bean, and so with no lock. Use LockTemplate in it, or do the work on ApplicationReadyEvent";

	private LifecycleChecks() {
	}

	/** Returns the reason to refuse a method that the class makes a callback; or null. */
	static @Nullable String ofClass(Method method, Class<?> owner) {
		MergedAnnotations annotations = MergedAnnotations.from(method);
		String name = (method.getParameterCount() == 0) ? method.getName() : "";
		if (annotations.isPresent("jakarta.annotation.PostConstruct")
				|| annotations.isPresent("jakarta.annotation.PreDestroy")
				|| (name.equals("afterPropertiesSet") && InitializingBean.class.isAssignableFrom(owner))
				|| (name.equals("destroy") && DisposableBean.class.isAssignableFrom(owner))) {
			return LIFECYCLE;
		}
		return (INJECTION.stream().anyMatch(annotations::isPresent) || isAwareCallback(method, owner)) ? CREATION
				: null;
	}

	/** A business interface may extend an Aware one, and have setters of its own. */
	private static boolean isAwareCallback(Method method, Class<?> owner) {
		return Aware.class.isAssignableFrom(owner) && ClassUtils.getAllInterfacesForClassAsSet(owner)
			.stream()
			.flatMap((type) -> Stream.of(type.getMethods()))
			.anyMatch((declared) -> declared.getDeclaringClass().getName().endsWith("Aware")
					&& declared.getName().equals(method.getName())
					&& Arrays.equals(declared.getParameterTypes(), method.getParameterTypes()));
	}

	/** As {@link #ofClass}, for a method that the bean's definition makes a callback. */
	static @Nullable String ofDefinition(Method method, Object bean, AbstractBeanDefinition definition) {
		String name = method.getName();
		if (method.getParameterCount() == 0 && ObjectUtils.containsElement(definition.getInitMethodNames(), name)) {
			return LIFECYCLE;
		}
		if (name.startsWith("set") && method.getParameterCount() == 1
				&& definition.getPropertyValues().contains(StringUtils.uncapitalizeAsProperty(name.substring(3)))) {
			return CREATION;
		}
		boolean destroys = !definition.isPrototype() && destroyMethods(bean, definition).contains(name)
				&& (method.getParameterCount() == 0 || (!ClassUtils.hasMethod(bean.getClass(), name)
						&& Arrays.equals(method.getParameterTypes(), new Class<?>[] { boolean.class })));
		return destroys
				? "Spring calls it at shutdown without the proxy, and so with no lock. Use LockTemplate in it, or declare the bean with @Bean(destroyMethod = \"\") and call it on ContextClosedEvent"
				: null;
	}

	/** Follows Spring's own rules for inferring a destroy method. */
	private static List<String> destroyMethods(Object bean, AbstractBeanDefinition definition) {
		String[] named = definition.getDestroyMethodNames();
		if (named != null && !ObjectUtils.containsElement(named, AbstractBeanDefinition.INFER_METHOD)) {
			return List.of(named);
		}
		if (bean instanceof DisposableBean || (named == null && !(bean instanceof AutoCloseable))) {
			return List.of();
		}
		return Stream.of("close", "shutdown")
			.filter((name) -> ClassUtils.hasMethod(bean.getClass(), name))
			.limit(1)
			.toList();
	}

	/**
	 * Once a circular reference has made Spring create the proxy early, post-processors
	 * see only the bare bean, and register its jobs and message listeners on that.
	 */
	static @Nullable String inCircle(Method method) {
		MergedAnnotations annotations = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
		boolean registered = annotations.isPresent(Scheduled.class)
				|| (!annotations.isPresent(EventListener.class) && annotations.stream()
					.anyMatch((it) -> it.getType().getSimpleName().matches(".*Listener|(Kafka|Rabbit|Sqs)Handler")));
		return registered
				? "its bean is part of a circular reference, so Spring would call it without the proxy. Mark one injection of the circle with @Lazy"
				: null;
	}

}
