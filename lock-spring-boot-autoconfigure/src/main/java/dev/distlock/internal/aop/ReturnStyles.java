package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import dev.distlock.internal.template.Acquirer;
import dev.distlock.internal.template.FutureLocks;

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

	/** Types that stand for work still to come. By name, since most are optional. */
	private static final Pattern PENDING = Pattern.compile(
			"java\\.util\\.(Iterator|stream\\.BaseStream|concurrent\\.(Future|CompletionStage|Callable|Flow\\$Publisher))"
					+ "|org\\.reactivestreams\\.Publisher|io\\.reactivex\\..*Source|io\\.smallrye\\.mutiny\\.Uni"
					+ "|kotlin\\.sequences\\.Sequence|kotlinx\\.coroutines\\.(Job|flow\\.Flow)"
					+ "|org\\.springframework\\.web\\..*\\.(DeferredResult|WebAsyncTask|ResponseBodyEmitter|StreamingResponseBody)");

	private static final ClassValue<Boolean> IS_PENDING = new ClassValue<>() {
		@Override
		protected Boolean computeValue(Class<?> type) {
			return PENDING.matcher(type.getName()).matches()
					|| (type.getSuperclass() != null && get(type.getSuperclass()))
					|| Stream.of(type.getInterfaces()).anyMatch(this::get);
		}
	};

	private ReturnStyles() {
	}

	static ReturnStyle of(Method method, Class<?> owner, Acquirer acquirer) {
		ResolvableType type = ResolvableType.forMethodReturnType(method, owner);
		Class<?> raw = type.toClass();
		if (hasPendingArgument(type, 3)) {
			throw unseen(type);
		}
		if (KotlinDetector.isSuspendingFunction(method)) {
			Assert.isTrue(REACTOR && ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", LOADER),
					"a suspend function needs kotlinx-coroutines-reactor. Add that dependency");
			return ReactiveStyle.ofSuspending(raw, acquirer);
		}
		if (Future.class.isAssignableFrom(raw) && (AnnotatedElementUtils.hasAnnotation(method, Async.class)
				|| AnnotatedElementUtils.hasAnnotation(owner, Async.class))) {
			return new BlockingStyle(acquirer, true, FutureStyle.emptyValueOf(type));
		}
		if (raw == CompletableFuture.class || raw == CompletionStage.class) {
			return new FutureStyle(new FutureLocks(acquirer), FutureStyle.emptyValueOf(type));
		}
		ReturnStyle reactive = REACTOR ? ReactiveStyle.of(raw, acquirer) : null;
		if (reactive == null && isPending(raw)) {
			throw unseen(type);
		}
		return (reactive != null) ? reactive : new BlockingStyle(acquirer, false, ReturnStyle.emptyValueOf(raw));
	}

	static boolean isPending(Class<?> type) {
		return IS_PENDING.get(type);
	}

	/** The depth is limited because a type's bounds can refer to itself. */
	private static boolean hasPendingArgument(ResolvableType type, int depth) {
		return depth > 0 && Stream.of(type.getGenerics())
			.anyMatch((argument) -> isPending(argument.toClass()) || hasPendingArgument(argument, depth - 1));
	}

	static IllegalArgumentException unseen(Object type) {
		return new IllegalArgumentException("the end of its work cannot be seen from " + type
				+ ", so the lock would be released too early. Return the finished result, or declare "
				+ "CompletableFuture, Mono or Flux as the return type");
	}

}
