/**
 * Refuses a lock inside a transaction that would go on reading data from before it.
 */
@NullMarked
package dev.distlock.internal.transaction.snapshot;

import org.jspecify.annotations.NullMarked;
