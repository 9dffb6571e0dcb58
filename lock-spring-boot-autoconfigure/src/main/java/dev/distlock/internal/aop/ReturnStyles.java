package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;

import dev.distlock.internal.template.BlockingLocks;
import dev.distlock.internal.template.FutureLocks;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Chooses a method's style, and refuses a return type whose end cannot be seen. */
final class ReturnStyles {

	private static final ClassLoader LOADER = ReturnStyles.class.getClassLoader();

	private static final boolean REACTOR = ClassUtils.isPresent("reactor.core.publisher.Flux", LOADER);

	private ReturnStyles() {
	}

	static ReturnStyle of(Method method, Class<?> owner, BeanFactory beans) {
		ResolvableType type = ResolvableType.forMethodReturnType(method, owner);
		Class<?> raw = type.toClass();
		if (PendingTypes.areAmongArguments(type, 3)) {
			throw PendingTypes.refusal(type);
		}
		if (KotlinDetector.isSuspendingFunction(method)) {
			Assert.isTrue(REACTOR && ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", LOADER),
					"a suspend function needs kotlinx-coroutines-reactor. Add that dependency");
			return ReactiveStyle.ofSuspending(raw, beans);
		}
		if (Future.class.isAssignableFrom(raw) && (AnnotatedElementUtils.hasAnnotation(method, Async.class)
				|| AnnotatedElementUtils.hasAnnotation(owner, Async.class))) {
			return new BlockingStyle(beans.getBean(BlockingLocks.class), true, FutureStyle.emptyValueOf(type));
		}
		if (raw == CompletableFuture.class || raw == CompletionStage.class) {
			return new FutureStyle(beans.getBean(FutureLocks.class), FutureStyle.emptyValueOf(type));
		}
		ReturnStyle reactive = REACTOR ? ReactiveStyle.of(raw, beans) : null;
		if (reactive == null && PendingTypes.include(raw)) {
			throw PendingTypes.refusal(type);
		}
		return (reactive != null) ? reactive
				: new BlockingStyle(beans.getBean(BlockingLocks.class), false, ReturnStyle.emptyValueOf(raw));
	}

}
