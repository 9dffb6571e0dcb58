package dev.distlock.internal.aop;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.internal.options.LockOptions;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Spring Framework 7's {@code @Retryable} surrounds the lock, so each attempt takes it
 * anew. The annotation is read by name, since Spring 6 has none.
 */
final class RetriedMethods {

	private static final String PACKAGE = "org.springframework.resilience.annotation.";

	private RetriedMethods() {
	}

	/**
	 * Checks a lock that skips a busy call or has a fallback for it. A retry that met the
	 * failed attempt's minimum hold would end the call as if all had gone well.
	 */
	static void check(LockOptions options, Method method, Class<?> owner, ConfigurableListableBeanFactory beans) {
		Duration hold = options.policy().minHold();
		if (hold.isZero() || options.minHoldOnlyOnSuccess() || options.policy().mode().isReader()) {
			return;
		}
		Duration delay = firstDelay(method, owner, beans);
		Assert.isTrue(delay == null || delay.plus(options.waitTime()).compareTo(hold) > 0,
				"after a failure, @Retryable's next attempt would find the lock busy for its minimum hold time, "
						+ "and skip the work or run the fallback, so nobody would see the failure. "
						+ "Set minHoldOnlyOnSuccess = true");
	}

	/** Returns null if a failure of the method is not retried. */
	private static @Nullable Duration firstDelay(Method method, Class<?> owner, ConfigurableListableBeanFactory beans) {
		MergedAnnotation<?> retry = Stream.<AnnotatedElement>of(method, owner)
			.map((element) -> MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
				.get(PACKAGE + "Retryable"))
			.filter(MergedAnnotation::isPresent)
			.findFirst()
			.orElse(null);
		// Spring does not look into a returned future, so it sees no failure there.
		boolean failsUnseen = Future.class.isAssignableFrom(method.getReturnType())
				&& !ReturnStyle.isAsync(method, owner);
		if (retry == null || !isEnabled(beans) || failsUnseen || attribute(retry, "maxRetries", beans).equals("0")) {
			return null;
		}
		Duration delay = time(retry, "delay", beans);
		Duration longest = time(retry, "maxDelay", beans);
		return (delay.compareTo(longest) < 0) ? delay : longest;
	}

	private static boolean isEnabled(ConfigurableListableBeanFactory beans) {
		Class<?> processor = ClassUtils.resolveClassName(PACKAGE + "RetryAnnotationBeanPostProcessor",
				beans.getBeanClassLoader());
		return beans.getBeanNamesForType(processor, false, false).length > 0;
	}

	private static Duration time(MergedAnnotation<?> retry, String name, ConfigurableListableBeanFactory beans) {
		String text = attribute(retry, name, beans);
		TimeUnit unit = retry.getEnum("timeUnit", TimeUnit.class);
		return text.matches("\\d+") ? Duration.ofNanos(unit.toNanos(Long.parseLong(text)))
				: DurationFormatterUtils.detectAndParse(text);
	}

	/** A text attribute, such as {@code delayString}, overrides its numeric twin. */
	private static String attribute(MergedAnnotation<?> retry, String name, ConfigurableListableBeanFactory beans) {
		String text = new EmbeddedValueResolver(beans).resolveStringValue(retry.getString(name + "String"));
		return StringUtils.hasText(text) ? text.strip() : Long.toString(retry.getLong(name));
	}

}
