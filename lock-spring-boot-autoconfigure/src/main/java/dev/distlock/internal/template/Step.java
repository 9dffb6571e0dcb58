package dev.distlock.internal.template;

import org.jspecify.annotations.Nullable;

/** A supplier that may throw. */
@FunctionalInterface
interface Step<T extends @Nullable Object, E extends Throwable> {

	T run() throws E;

}
