package dev.distlock.internal.autoconfigure;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** As {@code @ConditionalOnProperty}, but it reads "on" or "yes" as the settings do. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Conditional(WhenOn.IsOn.class)
@interface WhenOn {

	String value();

	boolean byDefault() default false;

	final class IsOn implements Condition {

		@Override
		public boolean matches(ConditionContext context, AnnotatedTypeMetadata type) {
			WhenOn setting = type.getAnnotations().get(WhenOn.class).synthesize();
			return Binder.get(context.getEnvironment())
				.bind(setting.value(), Boolean.class)
				.orElseGet(setting::byDefault);
		}

	}

}
