package dev.distlock.internal.aop;

import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.List;

import dev.distlock.DistributedLock;
import dev.distlock.internal.support.Misconfiguration;

import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ReflectionUtils;

/** An annotation of the user's own can carry ours to places where it locks nothing. */
final class Places {

	private Places() {
	}

	static void check(Class<?> type) {
		if (!AnnotationUtils.isCandidateClass(type, DistributedLock.class)) {
			return;
		}
		if (Declaration.isOn(type)) {
			throw new Misconfiguration(
					"@DistributedLock on " + type.getName()
							+ ": on a class or an interface it would lock nothing. Put the annotation on each method",
					null);
		}
		List<AnnotatedElement> others = new ArrayList<>();
		try {
			others.addAll(List.of(type.getDeclaredConstructors()));
			ReflectionUtils.doWithFields(type, others::add);
		}
		catch (IllegalStateException | LinkageError optionalLibraryIsAbsent) {
			// A lazy bean may never be created, so that is no reason to stop the start.
		}
		ReflectionUtils.doWithMethods(type, (method) -> others.addAll(List.of(method.getParameters())),
				ReflectionUtils.USER_DECLARED_METHODS);
		if (others.stream()
			.anyMatch((element) -> element.getDeclaredAnnotations().length > 0 && Declaration.isOn(element))) {
			throw new Misconfiguration("@DistributedLock on a constructor, field or parameter of " + type.getName()
					+ " would lock nothing. Put the annotation on a method", null);
		}
	}

}
