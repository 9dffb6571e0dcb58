/**
 * From a plan to a lease, and the thread that it belongs to.
 * <p>
 * The {@code Acquirer} starts an {@code Acquisition}, which re-enters or takes each key
 * and yields a {@code DefaultLease}. {@code ScopedWork} gives a lease a
 * {@code ThreadBinding} in the {@code ThreadScope} while its work runs.
 * {@code LeaseHook}s and {@code LockObserver}s are the only ways in for transactions and
 * meters.
 */
@NullMarked
package dev.distlock.internal.lease;

import org.jspecify.annotations.NullMarked;
