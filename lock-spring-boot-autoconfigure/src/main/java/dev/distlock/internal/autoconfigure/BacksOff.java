package dev.distlock.internal.autoconfigure;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Objects;
import java.util.stream.Stream;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * As {@code @ConditionalOnMissingBean}, but the library's bean stays beside one that is
 * marked as one of several, such as a {@code @Primary} wrapper around it.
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
			return own.length == 0 || Stream.of(own)
				.filter(beans::containsBeanDefinition)
				.map((name) -> (RootBeanDefinition) beans.getMergedBeanDefinition(name))
				.anyMatch(NotReplaced::isOneOfSeveral);
		}

		private static boolean isOneOfSeveral(RootBeanDefinition bean) {
			return bean.isPrimary() || bean.isFallback() || !bean.isDefaultCandidate() || !bean.isAutowireCandidate();
		}

	}

}
