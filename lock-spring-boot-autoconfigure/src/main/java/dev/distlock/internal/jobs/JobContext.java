package dev.distlock.internal.jobs;

import java.util.function.BooleanSupplier;

import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.support.RateLimitedLog;

/**
 * What all of an application's jobs share.
 *
 * @param acquirer takes run keys, which have no hooks and no observers
 * @param isRunning whether the application is between its start and its stop
 */
record JobContext(JobRecords records, LockPlanner planner, Acquirer acquirer, RateLimitedLog log,
		BooleanSupplier isRunning) {
}
