/**
 * Keeps a lock's work from seeing entities that were read before the lock. Loaded only
 * where the application has JPA.
 */
@NullMarked
package dev.distlock.internal.transaction.jpa;

import org.jspecify.annotations.NullMarked;
