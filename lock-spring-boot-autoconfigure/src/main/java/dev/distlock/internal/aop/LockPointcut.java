package dev.distlock.internal.aop;

import java.lang.reflect.Method;

import dev.distlock.DistributedLock;

import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.annotation.AnnotationUtils;

/**
 * Picks the methods that a proxy must lock. Spring's annotation pointcut would miss a
 * repeated annotation.
 */
public final class LockPointcut extends StaticMethodMatcherPointcut {

	public LockPointcut(AdviceMode mode) {
		setClassFilter(
				(type) -> mode == AdviceMode.PROXY && AnnotationUtils.isCandidateClass(type, DistributedLock.class));
	}

	@Override
	public boolean matches(Method method, Class<?> type) {
		return Declaration.isOn(method) || Declaration.isOn(AopUtils.getMostSpecificMethod(method, type));
	}

}
