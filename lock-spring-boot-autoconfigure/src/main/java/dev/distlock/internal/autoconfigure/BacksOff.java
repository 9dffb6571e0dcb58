package dev.distlock.internal.autoconfigure;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.ResolvableType;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ReflectionUtils;

/**
 * As {@code @ConditionalOnMissingBean}, but ours stays beside a bean that builds on it:
 * one that is primary, or that has ours injected. Such a wrapper would not start alone.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@Conditional(BacksOff.NotReplaced.class)
@interface BacksOff {

	Class<?> value();

	final class NotReplaced implements Condition {

		@Override
		public boolean matches(ConditionContext context, AnnotatedTypeMetadata method) {
			Class<?> type = method.getAnnotations().get(BacksOff.class).getClass("value");
			ConfigurableListableBeanFactory beans = Objects.requireNonNull(context.getBeanFactory());
			String[] own = beans.getBeanNamesForType(type, true, false);
			return own.length == 0 || Stream.of(own).anyMatch((name) -> needsOurs(name, type, beans));
		}

		private static boolean needsOurs(String name, Class<?> type, ConfigurableListableBeanFactory beans) {
			if (!beans.containsBeanDefinition(name)) {
				return false;
			}
			RootBeanDefinition bean = (RootBeanDefinition) beans.getMergedBeanDefinition(name);
			List<Type> injected = new ArrayList<>();
			ReflectionUtils.doWithFields(Objects.requireNonNullElse(beans.getType(name, false), type),
					(field) -> injected.add(field.getGenericType()));
			Method factory = bean.getResolvedFactoryMethod();
			if (factory != null) {
				injected.addAll(List.of(factory.getGenericParameterTypes()));
			}
			return bean.isPrimary() || !bean.isDefaultCandidate() || !bean.isAutowireCandidate()
					|| injected.stream()
						.map(ResolvableType::forType)
						.anyMatch((it) -> it.resolve() == type || it.getGeneric().resolve() == type);
		}

	}

}
