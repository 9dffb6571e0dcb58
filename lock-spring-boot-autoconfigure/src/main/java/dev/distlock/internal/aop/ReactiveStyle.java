package dev.distlock.internal.aop;

import java.util.Objects;
import java.util.function.Supplier;

import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.template.LockedWork;
import dev.distlock.internal.template.ReactorLocks;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;

/** A method that returns a publisher of any library that Spring can adapt. */
record ReactiveStyle(ReactorLocks locks, ReactiveAdapter adapter,
		@Nullable Supplier<@Nullable Object> emptyValue) implements ReturnStyle {

	/** Returns null for any other type. */
	static @Nullable ReturnStyle of(Class<?> type, BeanFactory beans) {
		ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
		if (adapter == null || adapter.getReactiveType() != type) {
			return null;
		}
		return new ReactiveStyle(beans.getBean(ReactorLocks.class), adapter,
				adapter.supportsEmpty() ? () -> adapter.fromPublisher(Mono.empty()) : null);
	}

	/** Spring shows advice a suspend function as a Mono, or as a Flux for a Flow. */
	static ReturnStyle ofSuspending(Class<?> result, BeanFactory beans) {
		boolean flow = result.getName().equals("kotlinx.coroutines.flow.Flow");
		if (!flow && PendingTypes.include(result)) {
			throw PendingTypes.refusal(result);
		}
		Supplier<@Nullable Object> value = flow ? () -> null : ReturnStyle.emptyValueOf(result);
		ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance()
			.getAdapter(flow ? Flux.class : Mono.class);
		return new ReactiveStyle(beans.getBean(ReactorLocks.class), Objects.requireNonNull(adapter),
				(value != null) ? () -> Mono.justOrEmpty(value.get()) : null);
	}

	@Override
	public boolean isDeferred() {
		return true;
	}

	@Override
	public Object run(LockPlan plan, LockedWork<@Nullable Object> work) {
		Flux<Object> locked = this.locks.lock(plan, work.map(this.adapter::toPublisher));
		// A single value counts as the end, so it must wait for the release.
		return this.adapter.fromPublisher(this.adapter.isMultiValue() ? locked : locked.singleOrEmpty());
	}

}
