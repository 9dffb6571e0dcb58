package dev.distlock.internal.aop;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

import dev.distlock.DistributedLock;
import dev.distlock.internal.support.Misconfiguration;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;

import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds annotations that are out of the reach of a proxy, or of the weaver. */
final class ProxyChecks {

	private ProxyChecks() {
	}

	/**
	 * An annotation of the user's own can carry ours to places where it locks nothing.
	 */
	static void checkOnlyOnMethods(Class<?> type) {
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

	/** Returns why the method would run without its lock, with the fix; or null. */
	static @Nullable String of(Method method, Class<?> owner, AdviceMode mode) {
		return (mode == AdviceMode.PROXY) ? forProxy(method, owner) : forWeaver(method);
	}

	private static @Nullable String forProxy(Method method, Class<?> owner) {
		int modifiers = method.getModifiers();
		int barring = modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
		if (barring != 0) {
			return "a proxy cannot reach a " + Modifier.toString(barring)
					+ " method. Remove that modifier, or set distributed-lock.advice-mode=aspectj";
		}
		if (!Modifier.isPublic(modifiers) && !Modifier.isProtected(modifiers)
				&& !method.getDeclaringClass().getPackageName().equals(owner.getPackageName())) {
			return "a proxy cannot reach a package-private method of another package. Make it public";
		}
		return LifecycleChecks.ofClass(method, owner);
	}

	private static @Nullable String forWeaver(Method method) {
		if (KotlinDetector.isSuspendingFunction(method)) {
			return "a suspend function cannot be woven. Set distributed-lock.advice-mode=proxy";
		}
		MergedAnnotation<?> own = MergedAnnotations.from(method).get(DistributedLock.class);
		if (!own.isPresent() || own.getDistance() > 1) {
			return "the weaver sees it only on the method itself, or on one of the method's own "
					+ "annotations. Put it there";
		}
		return isWoven(method) ? null : "advice-mode is aspectj, but the method is not woven. Start the JVM with "
				+ "-javaagent:aspectjweaver.jar, or put lock-spring-boot-autoconfigure on ajc's aspect path";
	}

	/** The weaver gives a class a constant for each join point that it has advised. */
	private static boolean isWoven(Method method) {
		Class<?> type = method.getDeclaringClass();
		for (Field field : type.getDeclaredFields()) {
			if (field.getName().startsWith("ajc$tjp")) {
				ReflectionUtils.makeAccessible(field);
				if (ReflectionUtils.getField(field, null) instanceof JoinPoint.StaticPart point
						&& point.getSignature() instanceof MethodSignature advised
						&& method.equals(advised.getMethod())) {
					return !isCompiledWithOtherAspectsOnly(type);
				}
			}
		}
		return false;
	}

	private static boolean isCompiledWithOtherAspectsOnly(Class<?> type) {
		try {
			String file = new ClassPathResource(ClassUtils.getClassFileName(type), type)
				.getContentAsString(StandardCharsets.ISO_8859_1);
			return file.contains("ajc$tjp") && !file.contains(LockAspect.class.getName().replace('.', '/'))
					&& ManagementFactory.getRuntimeMXBean()
						.getInputArguments()
						.stream()
						.noneMatch((argument) -> argument.matches("-javaagent:.*aspectjweaver.*"));
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

}
