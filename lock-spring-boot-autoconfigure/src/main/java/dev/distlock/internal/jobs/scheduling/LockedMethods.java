package dev.distlock.internal.jobs.scheduling;

import java.lang.reflect.Method;

import dev.distlock.internal.options.LockPlan;

/** What jobs need to know of the lock's annotations. */
public interface LockedMethods {

	boolean isJob(Method method);

	boolean catchesUp(Method job);

	/**
	 * Evaluates the keys of a method that has no parameters, whatever its conditions say.
	 */
	LockPlan planOf(Method method, Object bean);

}
