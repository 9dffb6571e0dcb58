package dev.distlock.internal.observability;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.TreeMap;

import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.support.Waits;

import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Makes a health indicator by reflection, since Boot 3.5 and 4 share no type for one. */
public final class LocksHealth implements FactoryBean<Object> {

	public static final String BOOT_3 = "org.springframework.boot.actuate.health.HealthIndicator";

	public static final String BOOT_4 = "org.springframework.boot.health.contributor.HealthIndicator";

	private final Class<?> indicator;

	/** Looked up late: Spring creates this factory early, only to ask for its type. */
	private final ObjectProvider<Inspector> store;

	public LocksHealth(String indicator, ObjectProvider<Inspector> store) {
		this.indicator = ClassUtils.resolveClassName(indicator, getClass().getClassLoader());
		this.store = store;
	}

	@Override
	public Class<?> getObjectType() {
		return this.indicator;
	}

	@Override
	public Object getObject() {
		return Proxy.newProxyInstance(this.indicator.getClassLoader(), new Class<?>[] { this.indicator },
				(proxy, method, arguments) -> {
					if (ReflectionUtils.isObjectMethod(method)) {
						return ReflectionUtils.isEqualsMethod(method) ? (Object) (proxy == arguments[0])
								: method.invoke(this);
					}
					return method.isDefault() ? InvocationHandler.invokeDefault(proxy, method, arguments)
							: health(method.getReturnType());
				});
	}

	private Object health(Class<?> type) throws ReflectiveOperationException {
		Inspector inspector = this.store.getObject();
		Inspector.Quorum quorum = Waits.join(inspector.quorum());
		Map<String, Object> details = new TreeMap<>(
				Map.of("nodes", quorum.nodes(), "answering", quorum.answering(), "quorum", quorum.needed()));
		details.putAll(inspector.details());
		Object builder = type.getMethod((quorum.answering() >= quorum.needed()) ? "up" : "down").invoke(null);
		builder.getClass().getMethod("withDetails", Map.class).invoke(builder, details);
		return builder.getClass().getMethod("build").invoke(builder);
	}

}
