package dev.distlock.internal.aop;

import org.jspecify.annotations.Nullable;

/** One call of an annotated method, through a proxy or through woven code. */
interface Invocation {

	/** Returns null for a static method. */
	@Nullable Object target();

	/** Returns the proxy around the target, if it has one. */
	@Nullable Object proxy();

	@Nullable Object[] arguments();

	/** Runs the method at once, on the caller's thread. */
	@Nullable Object proceed() throws Throwable;

	/** Runs the method later, perhaps on another thread and more than once. */
	default @Nullable Object proceedLater() throws Throwable {
		return proceed();
	}

}
