/**
 * Runs each tick of a scheduled job on one instance. It is a layer on top of the lock: a
 * {@code JobLoop} watches the job's {@code JobRecord}, and when a tick is due, a
 * {@code ScheduledCall} takes a {@code Claim} and then calls the method as Spring would.
 */
@NullMarked
package dev.distlock.internal.jobs;

import org.jspecify.annotations.NullMarked;
