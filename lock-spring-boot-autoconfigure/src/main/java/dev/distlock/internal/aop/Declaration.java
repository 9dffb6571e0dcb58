package dev.distlock.internal.aop;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.Set;

import dev.distlock.DistributedLock;

import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.RepeatableContainers;
import org.springframework.util.ReflectionUtils;

/**
 * One annotation that applies to a method.
 *
 * @param source the method on which it stands, which may be an interface's
 */
record Declaration(DistributedLock lock, Method source) {

	/** An override that has locks of its own replaces those that it would inherit. */
	static List<Declaration> on(Method method) {
		List<Declaration> all = annotations(method).stream(DistributedLock.class)
			.map((found) -> new Declaration(found.synthesize(), (Method) Objects.requireNonNull(found.getSource())))
			.distinct()
			.toList();
		return all.stream().filter((one) -> all.stream().noneMatch(one::isReplacedBy)).toList();
	}

	static List<DistributedLock> locksOn(Method method) {
		return on(method).stream().map(Declaration::lock).toList();
	}

	private boolean isReplacedBy(Declaration other) {
		Class<?> own = this.source.getDeclaringClass();
		return own != other.source.getDeclaringClass() && own.isAssignableFrom(other.source.getDeclaringClass());
	}

	static boolean isOn(AnnotatedElement element) {
		return annotations(element).isPresent(DistributedLock.class);
	}

	static Set<Method> methodsOf(Class<?> type) {
		return AnnotationUtils.isCandidateClass(type, DistributedLock.class)
				? MethodIntrospector.selectMethods(type, (ReflectionUtils.MethodFilter) Declaration::isOn) : Set.of();
	}

	private static MergedAnnotations annotations(AnnotatedElement element) {
		return MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY,
				RepeatableContainers.standardRepeatables());
	}

}
