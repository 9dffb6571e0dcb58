package dev.distlock.internal.aop;

import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.springframework.core.ResolvableType;

/** The types that may still be working after a method has returned them. */
final class PendingTypes {

	/** Matched by name, since most of these libraries are optional. */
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

	private PendingTypes() {
	}

	static boolean include(Class<?> type) {
		return IS_PENDING.get(type);
	}

	/** The depth is limited because a type's bounds can refer to itself. */
	static boolean areAmongArguments(ResolvableType type, int depth) {
		return depth > 0 && Stream.of(type.getGenerics())
			.anyMatch((argument) -> include(argument.toClass()) || areAmongArguments(argument, depth - 1));
	}

	static IllegalArgumentException refusal(Object type) {
		return new IllegalArgumentException("the end of its work cannot be seen from " + type
				+ ", so the lock would be released too early. Return the finished result, or declare "
				+ "CompletableFuture, Mono or Flux as the return type");
	}

}
