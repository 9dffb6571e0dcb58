package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.List;

import dev.distlock.internal.support.Warnings;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.Aware;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.event.EventListener;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.StringUtils;

/** The ways in which Spring itself calls a method without its bean's proxy. */
final class Bypasses {

	static final String LIFECYCLE = "Spring calls a lifecycle method without the proxy. Use LockTemplate in it, or do the work on ApplicationReadyEvent";

	private static final List<String> INJECTION = List.of(Autowired.class.getName(), Value.class.getName(),
			"jakarta.inject.Inject", "jakarta.annotation.Resource", "jakarta.persistence.PersistenceContext",
			"jakarta.persistence.PersistenceUnit");

	private final Warnings warnings = new Warnings();

	private final ConfigurableListableBeanFactory beans;

	Bypasses(ConfigurableListableBeanFactory beans) {
		this.beans = beans;
	}

	/**
	 * Returns the reason to refuse an init method. Other callbacks are only warned of:
	 * the application may call them too, and those calls are locked.
	 */
	@Nullable String ofCallback(Method method, Object bean, String name) {
		AbstractBeanDefinition definition = this.beans.containsBeanDefinition(name)
				? (AbstractBeanDefinition) this.beans.getMergedBeanDefinition(name) : new RootBeanDefinition();
		if (method.getParameterCount() == 0
				&& ObjectUtils.containsElement(definition.getInitMethodNames(), method.getName())) {
			return LIFECYCLE;
		}
		if (isCalledAtShutdown(method, bean, definition)) {
			warn(method,
					"Spring calls it at shutdown without the proxy, and so with no lock. Use LockTemplate in it, or do the work on ContextClosedEvent");
		}
		else if (isCalledAtCreation(method, bean, definition)) {
			warn(method,
					"Spring calls it without the proxy while it creates the bean, and so with no lock. Do the work on ApplicationReadyEvent");
		}
		return null;
	}

	private static boolean isCalledAtShutdown(Method method, Object bean, AbstractBeanDefinition definition) {
		String[] named = definition.getDestroyMethodNames();
		boolean inferred = ObjectUtils.containsElement(named, AbstractBeanDefinition.INFER_METHOD);
		boolean closes = method.getName().equals("close")
				&& (inferred || (named == null && bean instanceof AutoCloseable));
		return !definition.isPrototype() && (ObjectUtils.containsElement(named, method.getName())
				|| (method.getParameterCount() == 0 && (closes || (inferred && method.getName().equals("shutdown")))));
	}

	private static boolean isCalledAtCreation(Method method, Object bean, AbstractBeanDefinition definition) {
		return INJECTION.stream().anyMatch(MergedAnnotations.from(method)::isPresent)
				|| (method.getName().startsWith("set") && definition.getPropertyValues()
					.contains(StringUtils.uncapitalizeAsProperty(method.getName().substring(3))))
				|| ClassUtils.getAllInterfacesAsSet(bean)
					.stream()
					.anyMatch((type) -> Aware.class.isAssignableFrom(type) && ClassUtils.hasMethod(type, method));
	}

	/**
	 * Once a circular reference has drawn the proxy early, post-processors are shown the
	 * bare bean, and register its jobs and message listeners on that.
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

	void warn(Method method, String problem) {
		this.warnings.once("@DistributedLock on " + ClassUtils.getQualifiedMethodName(method) + ": " + problem);
	}

}
