/**
 * The lock protocol on one Redis: standalone, Sentinel or Cluster.
 */
@NullMarked
package dev.distlock.internal.store.redis;

import org.jspecify.annotations.NullMarked;
