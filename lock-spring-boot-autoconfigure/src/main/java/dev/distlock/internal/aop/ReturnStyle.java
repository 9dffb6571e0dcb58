package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;

import dev.distlock.Lease;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.Waits;
import dev.distlock.internal.template.BlockingLocks;
import dev.distlock.internal.template.FutureLocks;
import dev.distlock.internal.template.LockedWork;
import dev.distlock.internal.template.ReactorLocks;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * How a method's return type tells that its work has ended, and so how its lock is held.
 *
 * @param emptyValue gives the result of a skipped call; null if the type has no such
 * value
 */
record ReturnStyle(Kind kind, Runner runner, @Nullable Supplier<@Nullable Object> emptyValue) {

	private static final ClassLoader LOADER = ReturnStyle.class.getClassLoader();

	private static final boolean REACTOR = ClassUtils.isPresent("reactor.core.publisher.Flux", LOADER);

	/** Refuses a return type that may still be working when the lock is released. */
	@SuppressWarnings("unchecked")
	static ReturnStyle of(Method method, Class<?> owner, BeanFactory beans) {
		ResolvableType type = ResolvableType.forMethodReturnType(method, owner);
		Class<?> raw = type.toClass();
		if (PendingTypes.areAmongArguments(type, 3)) {
			throw PendingTypes.refusal(type);
		}
		if (KotlinDetector.isSuspendingFunction(method)) {
			Assert.isTrue(REACTOR && ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", LOADER),
					"a suspend function needs kotlinx-coroutines-reactor. Add that dependency");
			return Publishers.ofSuspending(raw, beans);
		}
		if (Future.class.isAssignableFrom(raw) && isAsync(method, owner)) {
			return blocking(beans.getBean(BlockingLocks.class), true, emptyFutureOf(type));
		}
		if (raw == CompletableFuture.class || raw == CompletionStage.class) {
			FutureLocks locks = beans.getBean(FutureLocks.class);
			return new ReturnStyle(Kind.FUTURE, (plan, work) -> locks.executeOnThisThread(plan,
					work.map((result) -> (CompletionStage<Object>) result)), emptyFutureOf(type));
		}
		ReactiveAdapter adapter = REACTOR ? ReactiveAdapterRegistry.getSharedInstance().getAdapter(raw) : null;
		if (adapter != null && adapter.getReactiveType() == raw) {
			return Publishers.of(adapter, beans);
		}
		if (PendingTypes.include(raw)) {
			throw PendingTypes.refusal(type);
		}
		return blocking(beans.getBean(BlockingLocks.class), false, emptyValueOf(raw));
	}

	static boolean isAsync(Method method, Class<?> owner) {
		return AnnotatedElementUtils.hasAnnotation(method, Async.class)
				|| AnnotatedElementUtils.hasAnnotation(owner, Async.class);
	}

	/** Whether the work can start or go on after the method has returned. */
	boolean isDeferred() {
		return this.kind != Kind.BLOCKING;
	}

	/**
	 * @param async the thread is an {@code @Async} executor's, which waits for a returned
	 * future anyway, and so can keep the lock meanwhile
	 */
	@SuppressWarnings("NullAway") // It cannot see that the type argument is nullable.
	private static ReturnStyle blocking(BlockingLocks locks, boolean async,
			@Nullable Supplier<@Nullable Object> emptyValue) {
		return new ReturnStyle(Kind.BLOCKING, (plan, work) -> locks.executeOrRefuse(plan, new LockedWork<>() {

			@Override
			public @Nullable Object run(Lease lease) throws Throwable {
				Object result = work.run(lease);
				if (async && result instanceof Future<?> future) {
					awaitEnd(future);
				}
				else if (result != null && PendingTypes.include(result.getClass())
						&& !(result instanceof Future<?> future && future.isDone())) {
					// Declared as Object or a type variable, so start-up could not tell.
					throw PendingTypes.refusal(result.getClass());
				}
				return result;
			}

			@Override
			public @Nullable Object refused(Throwable failure) throws Throwable {
				return work.refused(failure);
			}

		}), emptyValue);
	}

	/** An interrupt does not stop the work behind the future, so the wait goes on. */
	private static void awaitEnd(Future<?> future) throws Throwable {
		try {
			if (future instanceof CompletableFuture<?> stage) {
				Waits.await(stage, Long.MAX_VALUE);
			}
			future.get();
		}
		catch (InterruptedException ex) {
			try {
				awaitEnd(future);
			}
			finally {
				Thread.currentThread().interrupt();
			}
		}
		catch (ExecutionException ex) {
			throw Waits.unwrap(ex);
		}
	}

	private static @Nullable Supplier<@Nullable Object> emptyValueOf(Class<?> type) {
		if (type == void.class || type == Void.class || type.getName().equals("kotlin.Unit")) {
			return () -> null;
		}
		return (type == Optional.class) ? Optional::empty : null;
	}

	private static @Nullable Supplier<@Nullable Object> emptyFutureOf(ResolvableType future) {
		Supplier<@Nullable Object> value = emptyValueOf(future.getGeneric().toClass());
		return (value != null) ? () -> CompletableFuture.completedFuture(value.get()) : null;
	}

	enum Kind {

		BLOCKING, FUTURE, PUBLISHER

	}

	/** Takes the plan's locks, and keeps them until the work has ended. */
	interface Runner {

		@Nullable Object run(LockPlan plan, LockedWork<@Nullable Object> work) throws Throwable;

	}

	/** A class of its own, so that Reactor is loaded only if a method needs it. */
	private static final class Publishers {

		static ReturnStyle of(ReactiveAdapter adapter, BeanFactory beans) {
			return of(adapter, beans, adapter.supportsEmpty() ? () -> adapter.fromPublisher(Mono.empty()) : null);
		}

		/**
		 * Advice sees a suspend function as a Mono, or as a Flux if it returns a Flow.
		 */
		static ReturnStyle ofSuspending(Class<?> result, BeanFactory beans) {
			boolean flow = result.getName().equals("kotlinx.coroutines.flow.Flow");
			if (!flow && PendingTypes.include(result)) {
				throw PendingTypes.refusal(result);
			}
			Supplier<@Nullable Object> value = flow ? () -> null : emptyValueOf(result);
			ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance()
				.getAdapter(flow ? Flux.class : Mono.class);
			return of(Objects.requireNonNull(adapter), beans,
					(value != null) ? () -> Mono.justOrEmpty(value.get()) : null);
		}

		private static ReturnStyle of(ReactiveAdapter adapter, BeanFactory beans,
				@Nullable Supplier<@Nullable Object> emptyValue) {
			ReactorLocks locks = beans.getBean(ReactorLocks.class);
			return new ReturnStyle(Kind.PUBLISHER, (plan, work) -> {
				Flux<Object> locked = locks.lock(plan, work.map(adapter::toPublisher));
				// A subscriber takes a single value for the end, so the value must wait
				// until the lock is released.
				return adapter.fromPublisher(adapter.isMultiValue() ? locked : locked.singleOrEmpty());
			}, emptyValue);
		}

	}

}
