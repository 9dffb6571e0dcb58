/**
 * Connections that are borrowed from the application's Jedis pools.
 */
@NullMarked
package dev.distlock.internal.store.redis.transport.jedis;

import org.jspecify.annotations.NullMarked;
