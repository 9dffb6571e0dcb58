package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.internal.aop.expression.ExpressionRoot;
import org.jspecify.annotations.Nullable;

import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.util.ClassUtils;

/** Tells an ahead-of-time build what a bean's expressions and fallbacks reflect on. */
class ExpressionHints implements BeanRegistrationAotProcessor {

	private static final Pattern BEAN = Pattern.compile("@(\\w+)");

	@Override
	public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
		Class<?> type = ClassUtils.getUserClass(bean.getBeanClass());
		Set<Method> methods = Declaration.methodsOf(type);
		return methods.isEmpty() ? null : (generation, code) -> {
			ReflectionHints hints = generation.getRuntimeHints().reflection();
			hints.registerType(type, MemberCategory.INVOKE_DECLARED_METHODS);
			hints.registerType(ExpressionRoot.class, MemberCategory.INVOKE_PUBLIC_METHODS);
			methods.forEach((method) -> register(hints, method, bean.getBeanFactory()));
		};
	}

	private static void register(ReflectionHints hints, Method method, BeanFactory beans) {
		new BindingReflectionHintsRegistrar().registerReflectionHints(hints, method.getGenericParameterTypes());
		String expressions = Declaration.on(method)
			.stream()
			.map((it) -> it.lock().key() + " " + it.lock().condition())
			.collect(Collectors.joining(" "));
		Stream<Class<?>> referenced = BEAN.matcher(expressions)
			.results()
			.map((match) -> match.group(1))
			.filter(beans::containsBean)
			.map((name) -> beans.getType(name, false));
		Stream.concat(Stream.of(method.getParameterTypes()), referenced)
			.filter(Objects::nonNull)
			.forEach((used) -> hints.registerType(used, MemberCategory.INVOKE_PUBLIC_METHODS));
	}

}
