/**
 * A lock that a majority of independent stores must grant.
 */
@NullMarked
package dev.distlock.internal.store.redlock;

import org.jspecify.annotations.NullMarked;
