package dev.distlock.internal.aop;

import java.util.Optional;
import java.util.function.Supplier;

import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.template.LockedWork;
import org.jspecify.annotations.Nullable;

/** How a method says that its work has ended, and so how its lock is held. */
interface ReturnStyle {

	/** Whether the work can start or go on after the method has returned. */
	boolean isDeferred();

	@Nullable Object run(LockPlan plan, LockedWork<@Nullable Object> work) throws Throwable;

	/**
	 * Returns the source of what a skipped call returns, or null if the type has none.
	 */
	@Nullable Supplier<@Nullable Object> emptyValue();

	/** Returns {@link #emptyValue()} for a plain type. */
	static @Nullable Supplier<@Nullable Object> emptyValueOf(Class<?> type) {
		if (type == void.class || type == Void.class || type.getName().equals("kotlin.Unit")) {
			return () -> null;
		}
		return (type == Optional.class) ? Optional::empty : null;
	}

}
