package dev.distlock.internal.autoconfigure;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

import dev.distlock.LeaderElection;
import dev.distlock.internal.aop.AdviceMode;
import dev.distlock.internal.aop.LockPointcut;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.LazyInitializationExcludeFilter;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * The beans that {@code spring.main.lazy-initialization} must leave alone. A candidate
 * stands only once its bean exists, and nothing else asks for that bean. Some start-up
 * checks need the bean of a locked method, with its proxy.
 */
final class EagerBeans implements LazyInitializationExcludeFilter {

	private final ConfigurableListableBeanFactory beans;

	EagerBeans(ConfigurableListableBeanFactory beans) {
		this.beans = beans;
	}

	@Override
	public boolean isExcluded(String name, BeanDefinition definition, Class<?> type) {
		try {
			return isCandidate(type, factoryMethodOf(name))
					|| AopUtils.canApply(new LockPointcut(AdviceMode.PROXY), type);
		}
		catch (IllegalStateException | LinkageError | TypeNotPresentException ex) {
			// The class needs a library that is absent. Its bean may never be asked for.
			return false;
		}
	}

	private @Nullable Method factoryMethodOf(String name) {
		return ((RootBeanDefinition) this.beans.getMergedBeanDefinition(name)).getResolvedFactoryMethod();
	}

	/** A listener may be a lambda, so any bean that is given the election may stand. */
	private static boolean isCandidate(Class<?> type, @Nullable Method factory) {
		return LeaderElection.Listener.class.isAssignableFrom(type)
				|| LeaderElection.Candidacy.class.isAssignableFrom(type)
				|| injectionPoints(type, factory).stream().anyMatch(EagerBeans::isElection);
	}

	/** The election may come in an {@code ObjectProvider} or an {@code Optional}. */
	private static boolean isElection(ResolvableType point) {
		return point.resolve() == LeaderElection.class || point.getGeneric().resolve() == LeaderElection.class;
	}

	private static List<ResolvableType> injectionPoints(Class<?> type, @Nullable Method factory) {
		List<ResolvableType> points = new ArrayList<>();
		ReflectionUtils.doWithFields(type, (field) -> points.add(ResolvableType.forField(field)));
		Stream.<Executable[]>of(type.getDeclaredConstructors(), ReflectionUtils.getAllDeclaredMethods(type))
			.flatMap(Stream::of)
			.forEach((member) -> points.addAll(parametersOf(member)));
		if (factory != null) {
			points.addAll(parametersOf(factory));
		}
		return points;
	}

	private static List<ResolvableType> parametersOf(Executable member) {
		return Stream.of(member.getGenericParameterTypes()).map(ResolvableType::forType).toList();
	}

}
