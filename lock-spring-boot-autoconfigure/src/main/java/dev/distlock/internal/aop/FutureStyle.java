package dev.distlock.internal.aop;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.template.FutureLocks;
import dev.distlock.internal.template.LockedWork;
import org.jspecify.annotations.Nullable;

import org.springframework.core.ResolvableType;

/** A method that returns a {@link CompletionStage}. */
record FutureStyle(FutureLocks locks, @Nullable Supplier<@Nullable Object> emptyValue) implements ReturnStyle {

	static @Nullable Supplier<@Nullable Object> emptyValueOf(ResolvableType future) {
		Supplier<@Nullable Object> value = ReturnStyle.emptyValueOf(future.getGeneric().toClass());
		return (value != null) ? () -> CompletableFuture.completedFuture(value.get()) : null;
	}

	@Override
	public boolean isDeferred() {
		return true;
	}

	@Override
	@SuppressWarnings("unchecked")
	public Object run(LockPlan plan, LockedWork<@Nullable Object> work) {
		return this.locks.executeOnThisThread(plan, work.map((result) -> (CompletionStage<Object>) result));
	}

}
