package dev.distlock.internal.jobs.scheduling;

import java.lang.reflect.Method;
import java.util.List;

import dev.distlock.DistributedLock;
import dev.distlock.internal.options.LockPlan;

/** What jobs need to know of the lock's annotations. */
public interface LockedMethods {

	/** Returns the annotations that apply to the method, which may be none. */
	List<DistributedLock> locksOf(Method method);

	/**
	 * Evaluates the keys of a method that has no parameters, whatever its conditions say.
	 */
	LockPlan planOf(Method method, Object bean);

}
