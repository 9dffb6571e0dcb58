package dev.distlock.internal.jobs.scheduling;

import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

import dev.distlock.JobStatus.Outcome;
import dev.distlock.internal.jobs.MethodCall;
import dev.distlock.internal.jobs.ScheduledCall;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/**
 * Makes a scheduled call last until the future or publisher that it returns has ended.
 */
public final class JobResults {

	private static final boolean REACTOR = ClassUtils.isPresent("reactor.core.publisher.Flux",
			JobResults.class.getClassLoader());

	private JobResults() {
	}

	/** Makes any call of a job's method. Only the outermost advice follows the result. */
	public static @Nullable Object follow(Method job, MethodCall<Throwable> proceed) throws Throwable {
		JobMethod registering = JobMethod.REGISTERING.get();
		if (registering != null && registering.method().equals(job)) {
			// Spring asks for a publisher once, and subscribes to it for each tick.
			return Publishers.defer(job.getReturnType(), () -> follow(job, proceed));
		}
		ScheduledCall call = ScheduledCall.of(job);
		if (call == null || !call.enter()) {
			return proceed.run();
		}
		Object result = proceed.run();
		if (result instanceof CompletionStage<?> stage) {
			Consumer<Outcome> end = call.defer();
			stage.whenComplete((value, failure) -> end.accept((failure == null) ? Outcome.SUCCEEDED : Outcome.FAILED));
			return result;
		}
		return (REACTOR && result != null) ? Publishers.follow(result, call) : result;
	}

	/** A class of its own, so that Reactor is loaded only if the application has it. */
	private static final class Publishers {

		static Object defer(Class<?> type, MethodCall<Throwable> method) {
			ReactiveAdapter adapter = Objects
				.requireNonNull(ReactiveAdapterRegistry.getSharedInstance().getAdapter(type));
			return convert(Flux.defer(() -> {
				try {
					return adapter.toPublisher(method.run());
				}
				catch (Throwable ex) {
					return Flux.error(ex);
				}
			}), adapter);
		}

		static Object follow(Object result, ScheduledCall call) {
			ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(result.getClass());
			if (adapter == null) {
				return result;
			}
			Consumer<Outcome> end = call.defer();
			// Spring cancels a subscription when it destroys the bean.
			return convert(Flux.from(adapter.toPublisher(result))
				.doOnComplete(() -> end.accept(Outcome.SUCCEEDED))
				.doOnError((failure) -> end.accept(Outcome.FAILED))
				.doOnCancel(() -> end.accept(Outcome.UNFINISHED)), adapter);
		}

		/** The subscriber of a single value would cancel before the end. */
		private static Object convert(Flux<Object> values, ReactiveAdapter adapter) {
			return adapter.fromPublisher(adapter.isMultiValue() ? values : values.singleOrEmpty());
		}

	}

}
