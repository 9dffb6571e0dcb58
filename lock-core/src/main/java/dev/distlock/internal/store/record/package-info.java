/**
 * Locks on any store that can read one record and write it conditionally. The store
 * implements {@code LockStore}, and {@code RecordExecutor} adds everything else.
 */
@NullMarked
package dev.distlock.internal.store.record;

import org.jspecify.annotations.NullMarked;
