/**
 * Distributed locks on Redis or a database. Annotate a method with
 * {@link dev.distlock.DistributedLock}, or inject a {@link dev.distlock.LockTemplate}.
 */
@NullMarked
package dev.distlock;

import org.jspecify.annotations.NullMarked;
