/**
 * Connections of our own, with the settings of the application's Lettuce client.
 */
@NullMarked
package dev.distlock.internal.store.redis.transport.lettuce;

import org.jspecify.annotations.NullMarked;
