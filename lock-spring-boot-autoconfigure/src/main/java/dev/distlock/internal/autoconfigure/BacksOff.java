package dev.distlock.internal.autoconfigure;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.ResolvableType;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ReflectionUtils;

/**
 * As {@code @ConditionalOnMissingBean}, but ours stays beside a bean that expects it.
 * That is one marked as primary, as a fallback or as no default candidate, or one that
 * wraps ours. Spring injects ours by type only into that bean and into its configuration
 * class, since anywhere else the type is ambiguous.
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
			return bean.isPrimary() || bean.isFallback() || !bean.isDefaultCandidate() || !bean.isAutowireCandidate()
					|| injectedTypes(beans.getType(beans.isFactoryBean(name) ? "&" + name : name, false),
							bean.getResolvedFactoryMethod())
						.stream()
						.map(ResolvableType::forType)
						.anyMatch((it) -> it.resolve() == type || it.getGeneric().resolve() == type);
		}

		private static List<Type> injectedTypes(@Nullable Class<?> bean, @Nullable Method factory) {
			List<Type> types = new ArrayList<>();
			if (bean != null) {
				addMembers(bean, types);
			}
			if (factory != null) {
				addMembers(factory.getDeclaringClass(), types);
				types.addAll(List.of(factory.getGenericParameterTypes()));
			}
			return types;
		}

		private static void addMembers(Class<?> owner, List<Type> types) {
			ReflectionUtils.doWithFields(owner, (field) -> types.add(field.getGenericType()),
					(field) -> !Modifier.isStatic(field.getModifiers()));
			Stream.of(owner.getDeclaredConstructors())
				.forEach((it) -> types.addAll(List.of(it.getGenericParameterTypes())));
		}

	}

}
